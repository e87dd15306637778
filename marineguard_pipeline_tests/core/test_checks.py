import pandas as pd

from marineguard_pipeline.core.schemas.checks import inspect_table
from marineguard_pipeline.core.schemas.table import LAT, Table


def test_files_linked_from_a_table_that_passed_are_only_counted(tmp_path):
    table, old, new = Table("t", "", (LAT,)), tmp_path / "old", tmp_path / "new"
    old.mkdir(), new.mkdir()
    for name in ("0.parquet", "1.parquet"):
        pd.DataFrame({"lat": [91.0]}).to_parquet(old / name)
    (new / "0.parquet").hardlink_to(old / "0.parquet")
    assert inspect_table(table, new, old) == (1, [])
    pd.DataFrame({"lat": [92.0, 0.0]}).to_parquet(new / "1.parquet")
    assert inspect_table(table, new, old) == (3, ["1 rows have lat above 90"])
    keyed = Table("t", "", (LAT,), key=("lat",))
    assert inspect_table(keyed, new, old) == (3, ["2 rows have lat above 90"])
