import pandas as pd

from marineguard_pipeline.reports.export import write_table


def test_rows_added_to_an_empty_table_are_all_that_is_written(tmp_path):
    rows = pd.DataFrame({"cable": pd.Series(["A"], dtype="str"), "rate": [0.5]})
    write_table(pd.concat([rows[:0], rows]), tmp_path / "t.csv", simulated=False)
    assert (tmp_path / "t.csv").read_bytes() == b'cable,rate\n"A",0.5\n'
