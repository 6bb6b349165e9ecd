"""A file as people save it gives the clean file's table, or a message with the cause and flag."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from paribus.cli.inputs import Options
from paribus.cli.selecting import select
from paribus.models.description import Expected

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CLEAN = """day,city,income,age,member
2024-01-31,Zürich,1234.5,31,true
2024-02-01,Porto,,45,false
2024-03-15,Malmö,20000.25,52,true
2024-04-02,Porto,987.0,28,false
"""
EXPECTED = {
    "day": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-15", "2024-04-02"]).tolist(),
    "city": ["Zürich", "Porto", "Malmö", "Porto"],
    "income": [1234.5, -1, 20000.25, 987.0],
    "age": [31, 45, 52, 28],
    "member": [True, False, True, False],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
DAY_FIRST = (
    CLEAN.replace("2024-01-31", "31.01.2024")
    .replace("2024-02-01", "01.02.2024")
    .replace("2024-03-15", "15.03.2024")
    .replace("2024-04-02", "02.04.2024")
)


@pytest.fixture
def read(tmp_path):
    def call(content, name="data.csv", labels=(), **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        inputs = Options(path, model=path, categorical=labels, **options)
        return select(inputs, Expected())[0]

    return call


def assert_clean(frame):
    assert frame.fillna({"income": -1}).to_dict("list") == EXPECTED
    assert [dtype.kind for dtype in frame.dtypes] == ["M", "O", "f", "i", "b"]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n") + ",,,,,\n\n",
        CLEAN.replace("true\n", "TRUE\n\n"),
        CLEAN.replace("ü", "u\u0308").replace(",31,", ",31.0,"),
        CLEAN.replace(",,", ",NA,"),
        *(CLEAN.replace(",", mark) for mark in ";\t|"),
        GERMAN,
        "sep=;\r\n" + GERMAN.replace("\n", "\r\n"),
        "\ufeffsep=,\n" + CLEAN,
        "Members\n\n" + CLEAN,
        ("Members\n\n" + CLEAN).replace("\n", "\r"),
        "Members,,,,\n" + CLEAN,
        "Members,,,,,,,,\n" + CLEAN,
        '"Members,\nall of them"\nExported on;2024-05-01\n\n' + GERMAN,
        DAY_FIRST,
    ],
)
def test_harmless_differences_need_no_flag(read, content):
    assert_clean(read(content, by="city"))


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN + ",Total,22221.75,156,\n", "Line 6 holds.*--skip-footer 1", {"skip_footer": 1}),
        (CLEAN + "Total,,1,2,\n\n", "line 6 has 'Total'.*--skip-footer 1", {"skip_footer": 1}),
        (CLEAN.encode("cp1252"), "--encoding cp1252", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        (CLEAN.replace(",,", ",?,"), r"line 3 has '\?'.*--missing '\?'", {"missing": ["?"]}),
        (CLEAN.replace("1234.5", '"1,234.5"'), "line 2.*--thousands", {"thousands": ","}),
        ("a,b,c\n" + CLEAN, "--skip-rows", {"skip_rows": 1}),
    ],
)
def test_the_flag_that_the_refusal_names_gives_the_clean_table(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert_clean(read(content, **options))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GERMAN, {"decimal": "."}, "'income' looks like numbers.*--decimal"),
        (GERMAN, {"decimal": ".", "thousands": ","}, "'1234,5'"),
        (CLEAN.replace(",", ";"), {"separator": ";", "decimal": ","}, "'1234.5'"),
        (CLEAN.replace("age", "income"), {}, r"repeats the column names \['income'\]"),
        (CLEAN.replace("age", " income "), {}, "repeats the column names"),
        (CLEAN.replace("52,true", "52,true,extra"), {}, "line 4"),
        (CLEAN.replace("true\n", "true,1\n").replace("false\n", "false,1\n"), {}, "wider"),
        (CLEAN + ",Total,22221.75,156,\n", {}, "Line 6 holds the totals"),
        ("a;b;c\n1,5;2,5;1.234\n", {}, "'1.234'.*--thousands"),
        ("day,y\n01/02/2024,1\n03/04/2024,2\n", {}, "line 2.*could swap.*--date-format"),
        ("day,y\n13/02/2024,1\n02/13/2024,2\n", {}, "line 3.*--date-format"),
        ("day,y\n31.01.45,1\n28.02.94,2\n", {}, "line 2.*%y for a year of two digits"),
        ("day,y\n24-01-31,1\n24-02-28,2\n", {}, "--date-format"),
        ("at,y\n2024-01-31 09:00+01:00,1\n2024-01-31 10:00,2\n", {}, "line 3.*UTC offset"),
        ("at,y\n2024-01-31 09:00 CST,1\n", {}, "--date-format"),
        ("code,y\n123,1\n0123,2\n", {}, "line 3.*merge with 123.*--categorical code"),
        ("a;b\n1.250;15.01.2024\n2.413;16.01.2024\n", {}, "line 2.*--thousands"),
        ("a,b\n980,0.5\n1.250,1\n", {}, "line 3.*--thousands"),
        ("39,clerk,no\n50,cook,yes\n", {}, "'39'.*Add a header.*--skip-rows 0"),
        ("clerk,no\ncook,no\n", {}, "'no'.*Add a header"),
        ("a,b\n1,n\n2,y\n3,n\n4,y\n", {"target": "y"}, "Line 3.*looks like data"),
        ("day,y\n13/02/2024,1\n14/02/2024,1\n2024-01-02,2\n", {}, "line 4"),
        ("day,y\n1 May 2024,1\n2 May 2024,1\nMay,2\n", {}, "line 4"),
        ("weight,y\n12 kg,1\n14 kg,2\n", {}, "without units"),
        ("price,y\n$12,1\n$14,2\n", {}, "without units"),
        ("1.5,2.5,a\n3.5,1.0,b\n", {}, "Add a header"),
        ("a,b\n", {}, "no rows"),
        ("", {}, "is empty"),
        (CLEAN, {"encoding": "klingon"}, "--encoding klingon is unknown"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y",
        "%d-%m-%Y",
        "%m/%d/%Y %I:%M %p",
        "%d-%b-%Y",
        "%A, %B %d, %Y",
        "%Y.%m.%d",
    ],
)
def test_dates_that_read_only_one_way_need_no_flag(read, form):
    days = pd.to_datetime(["2024-05-01 21:00", None, "2023-01-31 09:00"])
    days = days if "%M" in form else days.normalize()
    content = pd.DataFrame({"day": days.strftime(form), "y": 1}).to_csv(index=False)
    assert read(content)["day"].tolist() == days.tolist()


@pytest.mark.parametrize("zone", [" UTC+01:00", "+01", " +0100", " GMT+01:00"])
def test_an_offset_keeps_its_sign(read, zone):
    assert read(f"at\n2024-01-15 10:00:00{zone}\n")["at"].item() == pd.Timestamp("2024-01-15T09Z")


def test_declared_labels_stay_as_they_are_written(read):
    content = "code,version,country,size\n0123,1.10,NA,10\n123,1.1,ZA,2\n7,2,,NA\n"
    frame = read(content, labels=["code", "version", "size"]).fillna({"country": "", "size": -1})
    assert frame.to_dict("list") == {
        "code": ["0123", "123", "7"],
        "version": ["1.10", "1.1", "2"],
        "country": ["NA", "ZA", ""],
        "size": [10, 2, -1],
    }


def test_numbers_keep_their_last_bit_and_are_missing_in_any_spelling(read):
    numbers = np.random.default_rng(0).lognormal(0, 5, 500)
    content = pd.DataFrame({"x": [*numbers, -999]}).to_csv(index=False)
    np.testing.assert_array_equal(read(content, missing=["-999"])["x"], [*numbers, np.nan])


def test_a_header_of_numbers_is_taken_once_it_is_vouched_for(read):
    for options in ({"skip_rows": 0}, {"by": "2020"}):
        assert list(read("2019,2020\n1,2\n", **options)) == ["2019", "2020"]


def test_the_flags_override_what_is_found(read):
    swapped = read("day,y\n01/02/2024,1\n", date_format="%d/%m/%Y")
    assert swapped["day"].item() == pd.Timestamp("2024-02-01")
    assert read("day\n31.01.69\n", date_format="%d.%m.%y")["day"].item().year == 1969
    assert read("a,b|c\n1,2|3\n", separator="|", labels=["a,b"])["a,b"].item() == "1,2"
    assert read("a;b\n1,234;2\n", decimal=".", thousands=",")["a"].item() == 1234


def test_times_keep_their_one_offset_and_say_so_where_they_cannot(read):
    content = "at,y\n2024-01-01T09:00+09:00,1\n2024-07-01T10:00+09:00,2\n"
    assert read(content)["at"].dt.hour.tolist() == [9, 10]
    with pytest.warns(UserWarning, match="given in UTC"):
        assert read(content.replace("+09", "+08", 1))["at"].dt.hour.tolist() == [1, 1]


@pytest.mark.parametrize("above", ["Age\n", "person,money,more\n"])
def test_the_header_is_the_first_line_with_the_columns_asked_for(read, above):
    frame = read(above + CLEAN.replace("city", '"home\ncity"'), target="age")
    assert frame["age"].tolist() == EXPECTED["age"]


def test_a_workbook_is_read_where_its_columns_are(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame(columns=["read", "me", "first"]).to_excel(book, sheet_name="notes")
        read(CLEAN).to_excel(book, sheet_name="rows", index=False, startrow=2, startcol=1)
    frame = read(None, "data.xlsx", target="age")
    assert_clean(frame[list(EXPECTED)])


def test_a_column_of_mostly_missing_markers_is_not_taken_for_labels(read):
    with pytest.raises(ValueError, match="--missing"):
        read("years,y\n" + "?,1\n" * 20 + "3.0,0\n")


def test_the_user_can_say_that_number_like_text_is_labels(read):
    content = "children,class\n0,1st\n1,2nd\n3+,3rd\n"
    with pytest.raises(ValueError, match="--categorical children"):
        read(content)
    frame = read(content, labels=["children"])
    assert frame.to_dict("list") == {"children": ["0", "1", "3+"], "class": ["1st", "2nd", "3rd"]}


def test_dates_survive_a_point_between_thousands(read):
    german = GERMAN.replace("20000", "20.000")
    content = "\n".join(
        day[:10] + line[10:]
        for day, line in zip(DAY_FIRST.split()[1:], german.split()[1:], strict=True)
    )
    options = {"separator": ";", "decimal": ",", "thousands": ".", "date_format": "%d.%m.%Y"}
    assert_clean(read(f"{german.split()[0]}\n{content}", **options))


def test_every_format_gives_the_same_table(read, tmp_path):
    frame = read(CLEAN)
    frame.to_excel(tmp_path / "data.xlsx", index=False)
    frame.to_parquet(tmp_path / "data.parquet")
    (tmp_path / "parts").mkdir()
    frame[:1].to_parquet(tmp_path / "parts/0.parquet", index=False)
    frame[1:].to_parquet(tmp_path / "parts/1.parquet", index=False)
    dd.from_pandas(frame, 2).to_parquet(tmp_path / "by dask")
    for name in ("data.xlsx", "data.parquet", "parts", "by dask"):
        assert_clean(read(None, name))
    assert_clean(read(CLEAN.replace(",", "\t"), "DATA.TSV"))


def test_missing_markers_apply_to_parquet_too(read, tmp_path):
    cells = {"n": [1, -999], "text": ["a", "?"], "level": pd.Categorical(["a", "?"])}
    pd.DataFrame(cells).to_parquet(tmp_path / "data.parquet")
    frame = read(None, "data.parquet", missing=["?", "-999"])
    assert frame.isna().to_numpy().tolist() == [[False] * 3, [True] * 3]


def test_a_workbook_can_mix_numbers_with_numbers_as_text(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"notes": ["see next sheet"]}).to_excel(book, sheet_name="a", index=False)
        pd.DataFrame({"x": [1.5, "2,5", "-"]}).to_excel(book, sheet_name="b", index=False)
    frame = read(None, "data.xlsx", sheet="b", decimal=",", missing=["-"])
    np.testing.assert_array_equal(frame["x"], [1.5, 2.5, np.nan])
    with pytest.warns(UserWarning, match="--sheet"):
        read(None, "data.xlsx")


@pytest.mark.parametrize(
    "form",
    ["%Y-%b-%d", "%b-%d-%Y", "%a %d/%m/%Y", "%a %b %d %X %Y", "%d. %m. %Y", "%Y/%m/%d %I:%M %p"],
)
def test_dates_in_any_form_that_reads_one_way_are_dates(read, form):
    days = pd.DatetimeIndex(EXPECTED["day"])
    assert read("day\n" + "\n".join(days.strftime(form)))["day"].tolist() == EXPECTED["day"]


def test_commas_before_three_digits_do_not_show_a_decimal_mark(read):
    content = "a;b\n5,130;1\n3,750;2\n"
    assert read(content, thousands=",")["a"].tolist() == [5130, 3750]
    with pytest.raises(ValueError, match="--decimal"):
        read(content)


def test_other_columns_decide_neither_the_separator_nor_the_decimal_mark(read):
    assert read("a,note\n1,called; 'no answer'; again\n2,x\n")["a"].tolist() == [1, 2]
    content = "y;v;w\n9,3;5.13;1.2\n1,5;2.1;3.4\n"
    assert read(content, target="y", drop=["v", "w"])["y"].tolist() == [9.3, 1.5]


def test_a_header_above_an_unnamed_index_is_found(read):
    assert read(",x,k\n0,5.13,7\n1,2.5,8\n")["x"].tolist() == [5.13, 2.5]


def test_of_two_sheets_with_the_columns_the_first_is_read(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"a": [1], "y": [2]}).to_excel(book, sheet_name="A", index=False)
        pd.DataFrame({"a": [3], "y": [4], "z": [5]}).to_excel(book, sheet_name="B", index=False)
    assert read(None, "data.xlsx", target="y")["a"].tolist() == [1]


@pytest.mark.parametrize(
    "cells",
    [
        ("2020-01-13 10:00:00 UTC", "2020-01-14 10:00:00.5 UTC"),
        ("01/13/2020 10:00:00", "01/14/2020 10:00:00.5"),
        ("01/13/2020", "01/14/2020 10:00"),
    ],
)
def test_times_of_one_column_may_differ_in_their_precision(read, cells):
    assert read("at,y\n{},1\n{},2\n".format(*cells))["at"].dt.day.tolist() == [13, 14]


def test_codes_with_a_point_are_not_merged(read):
    with pytest.raises(ValueError, match=r"merge with 38\.9"):
        read("code,y\n038.9,1\n38.9,2\n")


def test_a_marker_among_numbered_clusters_is_missing(read):
    assert read("who,x\n1,1\nNA,2\n2,3\n", clusters="who")["who"].isna().tolist() == [0, 1, 0]
