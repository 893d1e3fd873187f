import pandas as pd
import pytest

from datamodules.errors import InputError


@pytest.fixture
def folder(save, tmp_path):
    save("customer_id,date,kwh", "007,2013-10-01,1", "008,2013-10-01,2", "009,2013-10-01,3", name="daily.csv")
    return tmp_path


def rows(tables, name):
    return tables.table(name).to_csv(index=False, header=False).splitlines()


def test_chinese_tables(folder, save, read):
    save(
        "用户编号,台区编号,城乡,合同容量(kVA)", "007,01,城市,8", "010,01,农村,", name="用户档案.csv", encoding="gb18030"
    )
    save(
        "用户编号,发生时间,告警类型",
        "007,2013/10/1 8:15,电能表开盖",
        "007,2013/10/1 9:00,时钟超差",
        name="Alarms (2).csv",
    )
    save("台区编号,日期,供电量(MWh),售电量", "1,2013-10-01,0.5,450", name="line_loss/october.csv")
    tables = read(folder, "monthly")
    assert rows(tables, "customers") == ["007,01,1.0,8.0", "010,01,0.0,"]
    assert rows(tables, "alarms") == ["007,2013-10-01,cover_opened"]
    assert rows(tables, "line_loss") == ["01,2013-10-01,500.0,450.0"]
    assert tables.notes["alarms of an unknown kind, dropped (map them with values)"] == 1
    assert pd.isna(tables.series.values[tables.series.ids.get_loc("010")]).all()


def test_ids_that_lost_their_zeros_still_match(folder, save, read):
    save("customer_id,date", "7,2013-10-05", "7,2013-10-05", "99,2013-10-05", name="cases.csv")
    tables = read(folder, "monthly")
    assert rows(tables, "cases") == ["007,2013-10-05,", "99,2013-10-05,"]
    assert tables.notes["cases rows with an unknown customer_id, not used"] == 1


def test_a_filled_in_suspect_list_comes_back(folder, save, read):
    save("customer_id,date", name="cases.csv")
    suspects = pd.DataFrame(
        {
            "customer_id": ["007", "008", "009"],
            "period": "2013-10",
            "rank": [1, 2, 3],
            "start_date": "2013-06-01",
            "outcome": ["Theft ", "clean", None],
            "date": [None, pd.Timestamp("2013-11-20"), None],
        }
    )
    with pd.ExcelWriter(folder / "inspections.xlsx") as workbook:
        suspects.to_excel(workbook, sheet_name="Suspects", startrow=3, index=False)
        workbook.sheets["Suspects"].write(0, 0, "Suspects for 2013-10")
        pd.DataFrame({"customer_id": ["010"], "cause": "no readings"}).to_excel(workbook, sheet_name="Not scored")
    save("customer_id,period,rank,outcome,date", "'009,2013-07-01,1,meter fault,", name="inspections/week.csv")
    suspects.to_csv(folder / "suspects.csv")
    tables = read(folder, "monthly")
    assert set(rows(tables, "inspections")) == {
        "007,2013-11-01,theft",
        "008,2013-11-20,clean",
        "009,2013-08-01,meter_fault",
    }
    assert rows(tables, "cases") == ["007,2013-11-01,"]


def test_a_weekly_list_ends_on_sunday_and_a_catch_counts_once(readings, read):
    visits = pd.DataFrame({"customer_id": ["007", "A1"], "period": "2013-07-01", "outcome": "theft"})
    cases = pd.DataFrame({"customer_id": ["007"], "date": "2013-07-10"})
    tables = read({"readings": readings, "inspections": visits, "cases": cases}, "weekly")
    assert rows(tables, "cases") == ["007,2013-07-10,", "A1,2013-07-08,"]


def test_a_workbook_holds_tables_as_sheets(tmp_path, readings, read):
    with pd.ExcelWriter(tmp_path / "all.xlsx") as workbook:
        readings.to_excel(workbook, sheet_name="Sheet1", index=False)
        pd.DataFrame({"id": ["007"], "date": ["2013-02-01"]}).to_excel(workbook, sheet_name="Caught", index=False)
        pd.DataFrame({"id": ["007"], "group": ["Business"]}).to_excel(workbook, sheet_name="Customers", index=False)
    tables = read(tmp_path / "all.xlsx", "weekly", "sheets.cases=Caught")
    assert (rows(tables, "cases"), rows(tables, "customers")) == (["007,2013-02-01,"], ["007,business"])


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("007,2013-10-05,maybe", "'maybe'.*values"),
        ("007,,theft", "007 has no date"),
        ("007,2013-13-45,theft", "2013-13-45"),
    ],
)
def test_no_label_is_lost_in_silence(row, words, folder, save, read):
    save("customer_id,date,outcome", row, name="inspections.csv")
    with pytest.raises(InputError, match=rf"inspections\.csv.*{words}"):
        read(folder, "monthly")
