"""Files that appear whole or not at all."""

import pytest

from labelspace.folders import whole_file


def test_a_file_is_replaced_only_once_it_is_whole(tmp_path):
    (path := tmp_path / "rows.csv").write_text("old")
    with whole_file(path) as partial:
        partial.write_text("new")
        assert (path.read_text(), partial.suffix) == ("old", ".csv")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_a_failure_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    (path := tmp_path / "rows.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
