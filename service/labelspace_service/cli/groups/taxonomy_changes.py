"""Commands that remove or rename a taxonomy, and that keep rules."""

from typing import Annotated

import typer

from labelspace.config.documents import validate
from labelspace_service.cli.commands import Reply, open_store
from labelspace_service.cli.confirming import Consent
from labelspace_service.cli.flags import SpaceName
from labelspace_service.cli.terminal import say, show_table
from labelspace_service.operations.catalogue import taxonomies
from labelspace_service.operations.edits import stored_rules
from labelspace_service.operations.upkeep import dependents

_Name = Annotated[str, typer.Argument(metavar="NAME", help="A registered taxonomy.")]
_From = Annotated[str, typer.Argument(metavar="FROM", help="The label's taxonomy.")]
_To = Annotated[str, typer.Argument(metavar="TO", help="The taxonomy that it is translated to.")]
_Label = Annotated[str, typer.Argument(metavar="LABEL", help="A label of FROM.")]
_Attribute = Annotated[str | None, typer.Option(metavar="ATTR", help="If several have LABEL.")]


def delete_taxonomy(space: SpaceName, name: _Name, consent: Consent) -> Reply:
    """Remove a registered taxonomy, its rules, and its rows from later merges."""

    store = open_store()
    consent.require(
        f"the taxonomy {name!r}", lambda: dependents.of_taxonomy(store, space, name).dependents
    )
    done = taxonomies.delete_taxonomy(store, space, name)
    return Reply(
        {"deleted": [name], "space": done.name, **done.model_dump(mode="json", exclude={"name"})},
        lambda: say(
            f"Deleted {name!r} from {done.name}@{done.version}, now at revision {done.revision}."
        ),
    )


def rename_taxonomy(
    space: SpaceName, name: _Name, new: Annotated[str, typer.Argument(metavar="NEW")]
) -> Reply:
    """Give a registered taxonomy another name. Links and rules follow it."""

    to = validate(taxonomies.Renaming, {"name": new}, "The taxonomy")
    done = taxonomies.rename_taxonomy(open_store(), space, name, to)
    return Reply(
        {"space": done.name, **done.model_dump(mode="json", exclude={"name"})},
        lambda: say(
            f"Renamed {name!r} to {to.name!r} in {done.name}@{done.version}, "
            f"now at revision {done.revision}."
        ),
    )


def set_rule(
    space: SpaceName,
    source: _From,
    target: _To,
    label: _Label,
    becomes: Annotated[
        list[str] | None,
        typer.Argument(metavar="BECOMES...", help="Labels of TO. The model chooses among several."),
    ] = None,
    abstain: Annotated[bool, typer.Option("--abstain", help="Give its rows no label.")] = False,
    attribute: _Attribute = None,
) -> Reply:
    """Say what a label becomes, in every later merge and relabelling."""

    request = stored_rules.RuleRequest(
        source=source,
        target=target,
        label=label,
        becomes=becomes or [],
        abstain=abstain,
        attribute=attribute,
    )
    done = stored_rules.set_rule(open_store(), space, request)
    return Reply(
        done, lambda: say(f"{done.label} now becomes {' or '.join(done.becomes) or 'no label'}.")
    )


def list_rules(space: SpaceName) -> Reply:
    """List the rules that a space keeps."""

    page = stored_rules.list_rules(open_store(), space)
    rows = [[*rule.key, rule.becomes or "(none)"] for rule in page.items]
    header = ["from", "to", "attribute", "label", "becomes"]
    return Reply(page, lambda: show_table(header, rows) if rows else say("There are none yet."))


def delete_rule(
    space: SpaceName, source: _From, target: _To, label: _Label, attribute: _Attribute = None
) -> Reply:
    """Let the model decide for a label again."""

    named = stored_rules.RuledLabel(source=source, target=target, label=label, attribute=attribute)
    done = stored_rules.delete_rule(open_store(), space, named)
    return Reply(done, lambda: say(f"Deleted the {done.title}."))
