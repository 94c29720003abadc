import csv
import json
import signal
import sys

import pytest

from indicxlit_hf import cli


@pytest.fixture
def indicxlit(tmp_path, monkeypatch, capfd):
    """Run a command in this process and in an empty folder. Gives its output, or its one line of error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(command, *more, fails=False):
        monkeypatch.setattr(sys, "argv", ["indicxlit", *command.split(), *more])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        output, errors = capfd.readouterr()
        assert bool(ending.value.code) == fails, errors
        assert not fails or errors.count("\n") == 1
        return errors if fails else output

    return run


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def test_text_goes_both_ways(indicxlit):
    assert indicxlit("to-native -l Hindi mera bharat mahan") == "मेरा भारत महान\n"
    assert indicxlit("to-roman", "घर  १२।") == "ghar  12.\n"
    assert indicxlit("to-native -l hi --numerals --punctuation --keep Ram", "Ram bharat 12.") == "Ram भारत १२।\n"


def test_serve_reads_its_dictionary_in_the_named_encoding(indicxlit, tmp_path, monkeypatch):
    pytest.importorskip("fastapi")
    from indicxlit_hf import server

    monkeypatch.setattr(server, "create_app", lambda xlit, _: xlit)
    monkeypatch.setattr(server, "serve", lambda xlit, *_: print(xlit.to_native("ram", "hi")))
    (tmp_path / "names.csv").write_text("roman,native\nram,रॅम\n", encoding="utf-16")
    assert indicxlit("serve --dictionary names.csv --encoding utf-16") == "रॅम\n"


def test_a_text_file_keeps_its_lines_and_line_ends(indicxlit, tmp_path):
    (tmp_path / "in.txt").write_bytes("\ufeffbharat\r\n\r\n  www.example.org\nghar".encode())
    indicxlit("to-native -l hi --input in.txt --output out.txt")
    assert (tmp_path / "out.txt").read_bytes().decode() == "\ufeffभारत\r\n\r\n  www.example.org\nघर"


def test_the_format_comes_from_the_name_or_the_option(indicxlit, tmp_path):
    for name in ("page.HTML", "page"):
        (tmp_path / name).write_text("<b>bharat</b>")
    assert (
        indicxlit("to-native -l hi -i page.HTML") == indicxlit("to-native -l hi -i page --format html") == "<b>भारत</b>"
    )


@pytest.mark.parametrize(("of_input", "of_dictionary"), [("utf-8", "utf-8"), ("utf-16", "utf-16"), ("cp1252", "utf-8")])
def test_a_dictionary_wins_in_any_encoding(indicxlit, tmp_path, of_input, of_dictionary):
    (tmp_path / "in.txt").write_text("bharat £", encoding=of_input)
    (tmp_path / "own.csv").write_text("भरत;bharat\n", encoding=of_dictionary)
    assert indicxlit(f"to-native -l hi -i in.txt --dictionary own.csv --encoding {of_input}") == "भरत £"


def test_suggestions_are_those_of_the_library(indicxlit, tmp_path, xlit):
    expected = xlit.suggest("pahar", "hi", 3, context="uncha")
    assert json.loads(indicxlit("suggest -l hi -k 3 --json --context uncha pahar")) == [
        each._asdict() for each in expected
    ]
    assert indicxlit("suggest -l hi -k 3 --context uncha pahar").split()[::2] == [each.text for each in expected]
    (tmp_path / "words").write_bytes("bharat\r\n\r\nघर".encode())
    assert [line.split("\t")[0] for line in indicxlit("suggest -l hi -i words").splitlines()] == ["भारत", "", "ghar"]


def test_languages_are_listed(indicxlit, xlit):
    codes = [language.code for language in xlit.languages]
    assert [line.split()[0] for line in indicxlit("languages").splitlines()] == codes
    assert [each["code"] for each in json.loads(indicxlit("languages --json"))] == codes


def test_each_row_may_name_its_language(indicxlit, tmp_path, xlit):
    (tmp_path / "a.csv").write_text("name,lang\nbharat,Tamil\nbharat,\n,xx\n")
    found = rows(indicxlit("to-native -l hi -i a.csv -c name --lang-column lang"))
    assert [row["name_native"] for row in found] == [xlit.to_native("bharat", "ta"), "भारत", ""]
    assert "line 3: no language" in indicxlit("to-native -i a.csv -c name --lang-column lang", fails=True)


def test_alternatives_and_confidence_single_out_the_doubtful_row(indicxlit, tmp_path, xlit):
    (tmp_path / "a.csv").write_text("name,n\nnamaste,1\nkarthiyayini tadavi,2\n,3\n")
    plain, doubtful, empty = rows(indicxlit("to-native -l hi -i a.csv -c name --alternatives 2 --confidence"))
    assert list(plain) == ["name", "name_hi", "name_hi_2", "name_hi_3", "name_hi_confidence", "n"]
    assert list(doubtful.values())[1:4] == [each.text for each in xlit.suggest(doubtful["name"], "hi", 3)]
    assert doubtful["name_hi"] == xlit.to_native(doubtful["name"], "hi")
    assert float(doubtful["name_hi_confidence"]) < 0.7 < float(plain["name_hi_confidence"])
    assert "".join(empty.values()) == "3"


def test_the_input_is_replaced_only_when_asked(indicxlit, tmp_path):
    (path := tmp_path / "a.csv").write_text("name\nbharat\n")
    assert "--overwrite" in indicxlit("to-native -l hi -i a.csv -c name -o ./a.csv", fails=True)
    assert path.read_text() == "name\nbharat\n"
    indicxlit("to-native -l hi -i a.csv -c name -o a.csv --overwrite --replace")
    assert path.read_text(encoding="utf-8") == "name\nभारत\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("to-native bharat", "--lang"),
        ("to-native -l xx", "hi (Hindi)"),
        ("to-roman --colour", "--colour"),
        ("suggest -l hi -k 0", "from 1 to 64"),
        ("to-roman -i absent.txt", "Cannot read absent.txt"),
        ("to-roman -i old.txt", "do not decode as utf-8"),
        ("to-roman caf\udce9", "do not decode"),
        ("to-roman -i a.csv", "--column among 'id', 'name'"),
        ("to-roman -i a.csv -c name --lang-column id", "a.csv, line 2: Unknown language '7'"),
        ("to-roman -i a.docx", "not supported"),
        ("to-roman -i old.txt --confidence", "need a table"),
        ("to-roman -i old.txt घर", "not both"),
        ("to-roman --model absent घर", "no model folder"),
        ("to-roman --dictionary a.csv घर", "cannot tell which column"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(indicxlit, tmp_path, command, cause):
    (tmp_path / "a.csv").write_text("id,name\n7,ram\n")
    (tmp_path / "old.txt").write_bytes(b"caf\xe9")
    assert cause in indicxlit(f"{command} -o out.txt", fails=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "old.txt"]


@pytest.mark.parametrize("damage", ["missing", "empty", "half"])
def test_a_damaged_model_folder_gets_one_line(indicxlit, tmp_path, xlit, damage):
    folder, command = tmp_path / "model", "to-native -l hi --model model mera bharat"
    needed = ["config.json", "generation_config.json", "model.safetensors", "tokenizer.json"]
    xlit.save_pretrained(folder)
    for path in [*(folder / name for name in needed), *folder.glob("ranking/*.json"), *folder.glob("ranking/hi.*")]:
        whole = path.read_bytes()
        path.unlink()
        if damage != "missing":
            path.write_bytes(whole[: len(whole) // 2 * (damage == "half")])
        assert path.name in indicxlit(command, fails=True)
        path.write_bytes(whole)
