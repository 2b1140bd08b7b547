import csv
import io
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdval.errors import CrowdvalError
from crowdval.tables import read_table, table_bytes, write_table

texts = (
    st.text("ab é中=+-@'\",;|\t\n3.", min_size=1, max_size=8)
    .map(lambda text: unicodedata.normalize("NFC", text).strip())
    .filter(bool)
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "jsonl", "parquet", "xlsx"])
@given(
    rows=st.lists(st.tuples(texts, st.none() | st.integers(-9, 9) | st.just(-0.125)), min_size=1)
)
def test_what_is_written_reads_back_unchanged(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.mktemp("table") / f"t.{suffix}"
    write_table(path, ["item", "value"], rows)
    table = read_table(path, ["item"])
    assert list(zip(table.text("item"), table.numbers("value"), strict=True)) == rows


def test_text_is_never_a_live_formula_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", "-ism", "@me", " +x", "-3", -3]
    written = list(csv.reader(io.StringIO(table_bytes(list("abcdef"), [row]).decode())))
    assert written[1] == ["'=1+1", "'-ism", "'@me", "' +x", "-3", "-3"]
    write_table(tmp_path / "t.xlsx", list("abcdef"), [row])
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]
    assert [cell.data_type for cell in cells] == list("sssssn")


def test_accents_get_the_mark_that_excel_needs():
    assert table_bytes(["item"], [["café"]]) == "\ufeffitem\r\ncafé\r\n".encode()
    assert table_bytes(["item"], [["cafe"]]) == b"item\r\ncafe\r\n"


def test_numpy_and_pandas_values_are_written_plainly():
    row = [np.float64(-0.5), np.float32(-0.1), np.int64(-2), np.True_, np.nan, pd.NA, None]
    assert table_bytes(list("abcdefg"), [row]).splitlines()[1] == b"-0.5,-0.1,-2,true,,,"


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "t.csv").mkdir()
    with pytest.raises(CrowdvalError, match="cannot be written"):
        write_table(tmp_path / "t.csv", ["item"], [["a"]])
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]
