import pytest
from hypothesis import given
from hypothesis import strategies as st

from indicxlit_hf import XlitError
from indicxlit_hf.files import markup, source
from indicxlit_hf.files.documents import convert_document
from indicxlit_hf.files.formats import DOCUMENTS as KINDS


def read_in_chunks(monkeypatch, size):
    for name, value in {"_FIRST_BYTES": 1, "_MOST_BYTES": size, "_LONG_LINE": size}.items():
        monkeypatch.setattr(source, name, value)


def shout(texts):
    """Changes letters, digits and stops, as going to native script with all options does."""
    return [text.upper().replace("1", "१").replace(".", "।") for text in texts]


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    path = tmp_path_factory.mktemp("documents") / "document"

    def convert(text, kind, change=shout, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        with source.open_source(path, encoding) as opened:
            return "".join(convert_document(opened, kind, change))

    return convert


# What stands between « and » is prose; all else must stay.
DOCUMENTS = [
    ("srt", "\ufeff1\r\n00:00:01,000 --> 00:00:01,100\r\n"
            "{\\an8}<font color=\"red\">«ek»</font>\\N«do 1.»\r\n\r\n«tin»\r\n"),
    ("srt", "1\n0:0:1.0 --> 0:0:2.0\n«1»\n11\n00:00:02,000 --> 00:00:03,000 x1:1\n«a < b»"),
    ("vtt", "WEBVTT a title\n\nNOTE stays\n\nSTYLE\n::cue { color: red }\n\n"
            "intro\n00:01.000 --> 00:02.000 align:start\n<v Ram Lal>«ek» <00:01.500><c.red>«do»</c>\n\nNOTE\nx\n"),
    ("html", "<!doctype html><title>«ek»</title><style>p > a { }</style><script>if (a<b) '<p>x</p>'</script>"
             "<!-- <b>x</b> --><p class=a title='b > c'>«do <» «1.»<br>{{ name }}<pre><b>x</b> y</pre>«tin»"),
    ("html", '<html translate="no"><div translate=no><div>x</div>y<br></div>«ek»<ul><li class="notranslate">x<li>«do»'
             '</ul><div><p translate="no">x</div>«tin»<code>x</code><img translate="no">«char»'),
    ("markdown", "---\ntitle: x\n---\n# «ek» {#id}\n\n1. «do» `x` ``a ` b``\n"
                 "   - [x] «tin»\n\n   ```py\n   x\n   ```\n"),
    ("markdown", "«ek»\r\n\r\n    code\r\n\r\n> [!note]\r\n> 1. «do»\r\n\r\n~~~\r\nunclosed"),
    ("markdown", '[«ek»](a_(b).md "x") ![«do»](i.png) [«tin»][ref] [ref] [ref][] '
                 '[«char»] <https://x.y>[^n]\n\n[ref]: x\n'),
    ("markdown", "| «ek» |\n|---|\n| `x` |\n\n<div class=a>\n«do»\n</div>\n\n"
                 "<kbd>x</kbd> :smile: $x+y$ «a <b aur $1 ya $1»"),
    ("markdown", "---\rtitle: x\r---\r«ek»\r\r    code"),
    ("markdown", "<!--\nx\n\ny\n-->\n«ek»\n===\n$$\nx\n$$\n«do `tin»"),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "marked"), DOCUMENTS)
def test_only_prose_changes(convert, kind, marked):
    parts = marked.replace("»", "«").split("«")
    assert convert("".join(parts), kind) == "".join(
        shout([part])[0] if at % 2 else part for at, part in enumerate(parts)
    )


def test_letters_written_as_entities_are_read(convert):
    def change(texts):
        return [text.replace("घर", "ghar") for text in texts]

    assert convert("<p>&#2328;&#x930; &lt;<p>caf&eacute;", "html", change) == "<p>ghar &lt;<p>caf&eacute;"


def test_html_declares_the_encoding_that_it_is_written_in(convert):
    assert convert('<meta charset="windows-1252">é', "html", encoding="cp1252") == '<meta charset="utf-8">É'


def test_a_spelling_cannot_add_markup(convert):
    assert convert("<p>x", "html", lambda texts: ["<script>" for _ in texts]) == "<p>&lt;script>"


FRAGMENTS = [
    *"<>/=\"'`[]()\\{}$&;:#-|! \n\r\t1aक\0",
    "<!--",
    "-->",
    "<code>",
    "</code>",
    "<script>",
    "```",
    "<a ",
    "---\n",
]


@pytest.mark.parametrize("kind", KINDS)
@given(text=st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join) | st.text())
def test_the_pieces_of_any_document_add_up_to_it(convert, kind, text):
    text = "0:1 --> 0:2\n" + text if kind in ("srt", "vtt") else text
    assert (
        convert(text, kind, lambda texts: [each.replace("a", "\ue000a") for each in texts]).replace("\ue000a", "a")
        == text
    )


@given(text=st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join), size=st.integers(1, 9))
def test_html_is_read_alike_however_it_is_cut(convert, text, size):
    whole = convert(text, "html")
    with pytest.MonkeyPatch.context() as patch:
        read_in_chunks(patch, size)
        assert convert(text, "html") == whole


LINES = ["", "a", "- a", "    a", "```", "> a", "|a|", "|-|", "===", "<div>", "<!--", "-->", "[a]: b", "[a]", "`a"]


@given(lines=st.lists(st.sampled_from(LINES), max_size=30), size=st.integers(1, 6))
def test_markdown_is_read_alike_however_it_is_cut(convert, lines, size):
    whole = convert("\n".join(lines), "markdown")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(markup, "_MARKDOWN_LINES", size)
        assert convert("\n".join(lines), "markdown") == whole


def test_a_long_line_streams_in_whole_words_and_an_endless_word_is_refused(convert, monkeypatch):
    read_in_chunks(monkeypatch, 16)
    monkeypatch.setattr(source, "LONGEST_LINE", 100)
    pieces = convert("भारत " * 100, "text", lambda texts: [f"{text}|" for text in texts]).split("|")
    assert max(map(len, pieces)) < 40 and {word for piece in pieces for word in piece.split()} == {"भारत"}
    with pytest.raises(XlitError, match="over 100 characters without a break"):
        convert("a" * 200, "text")
