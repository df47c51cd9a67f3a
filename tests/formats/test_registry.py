"""A format is one module: nothing else needs to know of it."""

import subprocess
import sys

import pytest

from labelspace.errors import InputError

PAIRS = """
from labelspace.formats.base import Format, Writer
from labelspace.formats.table import text_table

def read(file):
    rows = lambda: ((n, line.strip().split(" -> "), len(line)) for n, line in file.lines())
    return [text_table(file.name, ["text", "label"], rows, {"format": "pairs"})]

class Pairs(Writer):
    def write(self, table):
        with self.path.open("a") as file:
            file.writelines("{text} -> {label}\\n".format(**row) for row in table.to_pylist())

    def close(self, *, complete):
        pass

FORMATS = [Format("pairs", (".pairs",), read, writer=Pairs)]
"""
PROGRAM = """
from labelspace.formats import file_types
file_types.__path__.append("more")
from labelspace.data.dataset import open_dataset
from labelspace.formats.writing import RowWriter
with RowWriter("out.pairs") as writer:
    for batch in open_dataset("folder").batches():
        writer.write(batch.table)
        print(batch.splits, batch.samples)
"""


def test_a_new_module_is_read_in_a_folder_and_written(write, tmp_path):
    write("more/pairs.py", PAIRS)
    write("folder/train.pairs", "so glad -> joy\n")
    write("folder/test.pairs", "oh no -> fear\n")
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["['train'] ['so glad']", "['test'] ['oh no']"]
    assert (tmp_path / "out.pairs").read_text() == "so glad -> joy\noh no -> fear\n"


def test_a_mistyped_format_suggests_the_nearest(read, write):
    with pytest.raises(InputError, match=r"no format 'parqet'\. Did you mean 'parquet'"):
        read(write("a", "text,label\na b,x\n"), format="parqet")
