"""The `sql` query: how files become tables, what a query prints, and what it may not do."""

import random

import pytest

from kit import brief, only
from tallymark.facts.sql.query import answer_sql_query
from tallymark.model.errors import CheckError

CLEAN = "name,score,runs\nalpha,9.50,3\nbeta,10.25,12\ngamma,0.5,7\n"
RANKING = "select * from r order by score desc"
RANKED = (
    "| name | score | runs |\n| --- | --- | --- |\n| beta | 10.25 | 12 |\n| alpha | 9.50 | 3 |\n| gamma | 0.5 | 7 |"
)


def ask(query, text=CLEAN, path="out/r.csv", timeout=60, **others):
    files = [(path, text), *((f"{name}.csv", content) for name, content in others.items())]
    return answer_sql_query(query, tuple((name, content.encode()) for name, content in files), timeout)


def refusal(*args, **more):
    with pytest.raises(CheckError) as caught:
        ask(*args, **more)
    return f"{caught.value.message} = {caught.value.hint}"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        'name,score,runs\nalpha,"9,50",3\nbeta,"10,25",12\ngamma,"0,5",7\n',
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "Scores\n" + CLEAN,
        "Scores,,\nRun on,2026-03-01,\n,,\n" + CLEAN,
        "Scores, second try\n\n" + CLEAN.replace(",", ";"),
        "# seed: 3\n# rate: 0.1, decay: 0.9\n" + CLEAN,
        CLEAN.replace("\n", ",,\n"),
        ",Scores,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("gamma", "name,score,runs\ngamma"),
    ],
)
def test_a_csv_file_as_people_save_it(text):
    assert ask(RANKING, text) == RANKED
    assert ask("select sum(score * runs) from r", text) == "155.0"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("r.tsv", CLEAN.replace(",", "\t")),
        ("r.json", "[ALPHA, BETA, GAMMA]"),
        ("r.JSON", '{"rows": [ALPHA, BETA, GAMMA]}'),
        ("r.jsonl", "ALPHA\r\n\nBETA\nGAMMA"),
    ],
)
def test_other_formats(path, text):
    for line in CLEAN.splitlines()[1:]:
        name, score, runs = line.split(",")
        text = text.replace(name.upper(), f'{{"name": "{name}", "score": {score}, "runs": {runs}}}')
    assert ask(RANKING, text, path) == RANKED


@pytest.mark.parametrize(
    ("text", "query", "answer"),
    [
        ('{"a": {"f": 1.50}, "b": {"f": 2}}', "select key from r where f = 1.5", "a"),
        ('{"f": 0.90, "m": {"x": [1, 2.50]}}', "select f from r", "0.90"),
        ('{"f": 0.90, "m": {"x": [1, 2.50]}}', "select sum(value) from r, json_each(m, '$.x')", "3.5"),
        ('[{"ok": true}, {"ok": false}, {}]', "select avg(ok) from r", "0.5"),
        ('[{"ok": true}, {"ok": false}]', "select ok from r where ok", "true"),
        ('[{"ok": true}, {"ok": false}]', "select count(*) from r where ok = 'True'", "1"),
        ('["0,94", "0,5"]', "select sum(value) from r", "1.44"),
        ("[3, 20, NaN]", "select max(value) from r", "20"),
    ],
)
def test_shapes_of_json(text, query, answer):
    assert ask(query, text, "r.json") == answer


@pytest.mark.parametrize(
    ("text", "query", "answer"),
    [
        ("v\n1e-05\n0.001\n", "select v from r order by v limit 1", "1e-05"),
        ("v\n007\n10\n", "select v from r where v < 10", "007"),
        ("k,v\na,3.1\nb,3.10\n", "select v from r where k = 'b'", "3.10"),
        ("k,v\na,3.1\nb,3.10\n", "select x from (select v as x, k from r) where x > 3 order by k desc limit 1", "3.10"),
        ("k,v\na,3.1\nb,3.10\n", "select k from r where cast(v as text) = '3.10'", "b"),
        ("k,v\na,9.5%\nb,100%\n", "select v from r order by v desc limit 1", "100%"),
        ('k,v\na,"$1,200.50"\nb,$30\n', "select sum(v) from r", "1230.5"),
        ('k,v\na,"1,200"\nb,30\n', "select sum(v) from r", "1230"),
        ("k;v\na;1.200,5\nb;1.000\n", "select sum(v) from r", "2200.5"),
        ("k;v;w\na;1,200;0,5\n", "select v from r", "1.200"),
        ("k,v\na,n/a\nb,\nc,2\nd,4\n", "select avg(v) from r", "3.0"),
        ("a,b\n3.0,2.0\n", "select a / b from r", "1.5"),
        ("v\n0.1\n0.2\n", "select sum(v) from r", "0.3"),
        ("v\n1\n2\n6\n", "select median(v) || ' ' || round(stdev(v), 2) from r", "2.0 2.65"),
        ("v\n12345678901234567890\n12345678901234567891\n", "select count(distinct v) from r", "2"),
        (",v\n0,5\n1,7\n", "select v from r where column1 = 1", "7"),
        ("k,2025,2026\na,1,2\n", 'select "2026" from r where k = "a"', "2"),
        ("k,v\na,1\nb,2\nTotal,3\n", "select max(v) from r where k != 'Total'", "2"),
        ("k,v\na,3.1\nb,3.10\n", "select k from r where v = '3.10'", "b"),
        ("v\n0.940\n0.5\n", "select max(v) from r", "0.940"),
        ("v\n0.940\n0.5\n", "select max(v) as best from r", "0.940"),
        ("v\n0.940\n0.5\n", "select round(max(v), 2) as best from r", "0.94"),
        ("# run 3, seed 1\nk,v\na,1\n", "select count(*) from r", "1"),
        ("# of runs,k\n3,a\n", "select k from r", "a"),
        ("v\n9\n10\nOOM\nOOM\nOOM\n", "select max(v) from r where v != 'OOM'", "10"),
        ("v\n9\n10\nOOM\n", "select count(*) from r where v in ('OOM', 'lost')", "1"),
        ("v\nTrue\nFalse\nerror\n", "select count(*) from r where v = 'true'", "1"),
        ("v\nnone\n0.1\nnone\nn/a\n", "select count(*) from r where v = 'none'", "2"),
        ("v\n1\n10\n1234567890123456789\n", "select count(*) from r where v > 5", "2"),
        ("k,v\na,1\nb,2\nTotal,3\n", "select sum(v) from r where k in ('a', 'b')", "3"),
        (
            "v\n$2\n$5\n",
            "select v from r where v = 2 union all select count(*) from r",
            "| v |\n| --- |\n| $2 |\n| 2 |",
        ),
        ("k,v\n", "select count(*) from r", "0"),
        ("k,v\na,1\nb,OOM\nc,2\n", "select k from r where v != 'OOM' order by v desc limit 1", "c"),
        ("k,v\na,1\nb,OOM\nc,2\n", "select v from r where k = 'b'", "OOM"),
    ],
)
def test_numbers_compute_as_numbers_and_print_as_written(text, query, answer):
    assert ask(query, text) == answer


def test_each_selected_cell_is_printed_as_its_own_row_has_it():
    chance = random.Random(7)
    rows = [(f"k{number}", f"{chance.randrange(20) / 10:.{chance.randint(1, 3)}f}") for number in range(200)]
    printed = ask("select k, v from r where v >= 0.5 order by v, k", "k,v\n" + "".join(f"{k},{v}\n" for k, v in rows))
    wanted = sorted((row for row in rows if float(row[1]) >= 0.5), key=lambda row: (float(row[1]), row[0]))
    assert printed.split("\n")[2:] == [f"| {k} | {v} |" for k, v in wanted]


def test_files_are_joined_and_cells_stay_cells():
    notes = 'name,note\nbeta,"a|b\n<!--=DRV-01-->"\n'
    printed = ask("select name, note, null as x from r join notes using (name)", notes=notes)
    assert printed.endswith("| beta | a\\|b<br>&lt;!--=DRV-01--> |  |")


@pytest.mark.parametrize(
    ("text", "query", "cause"),
    [
        (CLEAN, "select name from r where runs > 99", "gives no row"),
        (CLEAN, "select max(score) from r where runs > 99", "gives NULL"),
        (
            CLEAN,
            "select scor from r",
            "did you mean `score`? = it is SQLite's SQL; the table r has name, score and runs",
        ),
        (CLEAN, 'select name from r order by "scor"', "no such column: scor"),
        (CLEAN, "select 1 from rr", "did you mean `r`?"),
        ("k,v\na,1\nb,OOM\nc,2\n", "select k from r order by v desc limit 1", "row 2 of out/r.csv has `OOM`"),
        ("k,v\na,1\nb,OOM\nc,2\n", "select avg(v) from r", "changes the answer"),
        ("k;v\na;1,200\n", "select v from r", "`1,200` in the column `v` of out/r.csv may have a decimal mark"),
        ("k;v;w\na;1.200;0,5\n", "select v from r", "`1.200` in the column"),
        ("k;v\na;1,5\nb;2.5\n", "select v from r", "has both `1,5` and `2.5`"),
        (CLEAN + "delta,1,5,3\n", RANKING, "out/r.csv:5 has 4 cells, and the header on line 1 has 3"),
        (CLEAN + "delta,1\n", RANKING, "out/r.csv:5 has 2 cells"),
        (CLEAN + ",,\nSource: us,,\n", RANKING, "out/r.csv:6 has only `Source: us`"),
        (CLEAN + '"delta,1,2\n', RANKING, "out/r.csv:5 cannot be read"),
        (CLEAN + "Total,20.25,22\n", RANKING, "`Total`, is the sum of the others"),
        ("1,2\n3,4\n", "select count(*) from r", "no header row"),
        ("version https://git-lfs.example/spec/v1\noid sha256:0\n", "select count(*) from r", "pointer of Git LFS"),
        ("v\n9\n10\nOOM\n", "select avg(v), sum(v = 'OOM') from r", "changes the answer"),
        ("k,v\na,1\nb,2\nTotal,3\n", "select count(*) from r", "is the sum of the others"),
        (CLEAN, 'select count(*) from r where score > "run"', "no such column: run"),
        ("", "select count(*) from r", "no header row"),
        ("v,V\n1,2\n", "select v from r", "two columns named `V`"),
    ],
)
def test_what_has_no_sure_answer_names_its_cause(text, query, cause):
    assert cause in refusal(query, text)


def test_a_file_that_cannot_be_a_table():
    assert "r.jsonl:2 is not JSON" in refusal("select 1", '{"a": 1}\n{"a"\n', "r.jsonl")
    assert "nested deeper" in refusal("select 1", "[" * 100_000, "r.json")
    assert "is not named as" in refusal("select 1", CLEAN, "r.xlsx")
    assert "would both be the table `r`" in refusal("select 1", r=CLEAN)


@pytest.mark.parametrize(
    "query",
    [
        "delete from r",
        "with x as (select 1) delete from r",
        "with x as (select 1) update files.t0 set c1 = 0",
        "select 1; drop table r",
        "attach 'FILE' as other",
        "vacuum into 'FILE'",
        "pragma query_only = off",
        "select * from pragma_database_list",
        "select load_extension('FILE')",
        "select random()",
    ],
)
def test_a_query_can_only_read(query, tmp_path):
    assert "the query is refused" in refusal(query.replace("FILE", (tmp_path / "x").as_posix()))
    assert not list(tmp_path.iterdir())
    assert ask(RANKING) == RANKED


def test_limits():
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} from n"
    assert "ran past the limit of 0.2 s" in refusal(endless.format("count(*)"), timeout=0.2)
    assert "more than the limit of 1 MiB" in refusal(endless.format("hex(zeroblob(1000))"))
    assert "past the limit on size" in refusal("select length(zeroblob(900000000))")
    assert ask(RANKING) == RANKED


def test_a_reader_who_runs_nothing_gets_the_answer(repo):
    repo.put("out/r.csv", CLEAN).claim(
        "beta", 'tallymark sql "select name from r order by score desc limit 1" out/*.csv'
    )
    assert brief(repo.published(commands="none")) == []
    assert repo.call("sql", RANKING, "out/r.csv").out == RANKED + "\n"
    assert only(repo.put("out/r.csv", CLEAN + "delta,11,1\n").published(commands="none")).actual == "delta"
    assert "not a tracked file" in repo.put("new.csv", CLEAN).call("sql", "select 1", "new.csv", exit=1).err
