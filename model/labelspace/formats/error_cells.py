"""What a spreadsheet leaves in a cell in place of a value, such as `#N/A`."""

import re

# Stands for a formula whose result the workbook does not hold, as when a script wrote it.
UNCALCULATED = "#UNCALCULATED!"
UNCALCULATED_ADVICE = "Open the workbook in a spreadsheet program and save it again"

# A CSV has them in the language of the program that saved it.
_ERROR = re.compile(
    r"(?i:#(N/[ADB]|GETTING_DATA|(NAME|NOM|NAAM|NOME|¿NOMBRE)\?|¡?DIV/0!|DEEL/0!"
    r"|¡?(REF|VALUE|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|ERROR|UNCALCULATED"
    r"|WERT|BEZUG|ZAHL|VALEUR|NOMBRE|VALOR|VALORE|RIF|WAARDE|VERW)!))|#NV|Err:5\d\d"
)


def is_error_cell(text: str) -> bool:
    return len(text) < 30 and _ERROR.fullmatch(text.strip()) is not None
