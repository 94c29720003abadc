"""Every way of calling the package, on one thread, beside CTranslate2 int8: one word, ten, and many distinct ones."""

import argparse
import random
import statistics
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
from baseline import COMMAND, data_folder, quickest_ctranslate2, run, seconds
from server import OURS, running

import indicxlit_hf
from indicxlit_hf import Transliterator, XlitEngine, converter
from indicxlit_hf.evaluation.report import markdown_table
from indicxlit_hf.files.pairs import read_pairs_file
from indicxlit_hf.files.rows import write_rows

WORDS_A_REQUEST, RIVAL_WORDS = 10_000, 2000


def distinct_pairs(lang, to, count):
    pairs = read_pairs_file(data_folder() / "pairs.parquet", langs=[lang])
    distinct = {pair.roman if to == "native" else pair.native: pair for pair in pairs if len(pair.roman) <= 26}
    return dict(random.Random(0).sample(sorted(distinct.items()), min(count, len(distinct))))


@contextmanager
def loaded(lang, to, rank):
    """The interfaces that keep their model loaded. Each takes a list of texts."""
    from transformers import pipeline

    indicxlit_hf.register()
    source, target = ("en", lang) if to == "native" else (lang, "en")
    pipe = pipeline("transliteration", indicxlit_hf.model_dir(), threads=1, rank=rank)
    engine = XlitEngine(lang, rescore=rank, src_script_type="roman" if to == "native" else "indic", threads=1)
    config = {"language": {"sourceLanguage": source, "targetLanguage": target}, "isSentence": True}
    with (
        running([*OURS, "--threads", "1", "--rank" if rank else "--no-rank"]) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=600, trust_env=False) as client,
    ):

        def post(texts):
            for start in range(0, len(texts), WORDS_A_REQUEST):
                sources = [{"source": text} for text in texts[start : start + WORDS_A_REQUEST]]
                client.post("/transliterate", json={"input": sources, "config": config}).raise_for_status()

        yield {
            "Python": partial(getattr(Transliterator.from_pretrained(threads=1, rank=rank), f"to_{to}"), lang=lang),
            "pipeline": partial(pipe, src_lang=source, tgt_lang=target),
            "XlitEngine": lambda texts: engine.translit_sentence("\n".join(texts), lang),
            "server": post,
        }


def commands(pairs, lang, to, rank, folder):
    """The commands on those pairs. Their times include starting Python and loading the model."""
    folder.mkdir()
    lists, table = {side: folder / f"{side}.txt" for side in ("roman", "native")}, folder / "pairs.csv"
    for side, path in lists.items():
        path.write_text("\n".join(getattr(pair, side) for pair in pairs), encoding="utf-8")
    write_rows(table, {"roman": str, "native": str}, [pair[:2] for pair in pairs])
    side, ranked = "roman" if to == "native" else "native", "--rank" if rank else "--no-rank"
    listed = {
        "command line": [f"to-{to}", "--input", lists[side], ranked],
        "table": [f"to-{to}", "--input", table, "--column", side, ranked],
        "evaluate": ["evaluate", table, "--to", to, "-k", 1, ranked],
        "check": ["check", table],
        "mine": ["mine", "--english", lists["roman"], "--native", lists["native"]],
    }
    return {name: partial(run, *COMMAND, *rest, "-l", lang, "--threads", 1) for name, rest in listed.items()}


def measure(given, folder):
    """For each interface: the seconds for one word, for ten and for all, and the ratio to CTranslate2."""
    pairs, lang = distinct_pairs(given.lang, given.to, given.words + 500), given.lang
    if len(pairs) < given.words + 500:
        raise SystemExit(f"Pass --words {len(pairs) - 500} or fewer: {lang} has no more.")
    # The server's cache cannot be switched off from here, so no interface sees a word twice.
    singles, tens, words = list(pairs)[:100], list(pairs)[100:500], list(pairs)[500:]
    sentences = [" ".join(tens[start : start + 10]) for start in range(0, len(tens), 10)]
    baseline = quickest_ctranslate2(tens, lang, 1)
    # Whole batches of like length, as CTranslate2 would form them from all the words.
    ordered, size = sorted(words, key=len), baseline.batch_size
    starts = range(0, len(words), size * max(1, len(words) // RIVAL_WORDS))
    sample = [word for start in starts for word in ordered[start + (starts.step - size) // 2 :][:size]]

    def convert(texts):
        baseline.candidates(" ".join(texts).split(), lang)

    def score(texts):
        baseline.score([pairs[word] for word in " ".join(texts).split()], lang)

    def chosen(interfaces):
        return {name: each for name, each in interfaces.items() if name in (given.only or interfaces)}.items()

    def small(call):
        return [statistics.median(seconds(partial(call, [text])) for text in texts) for texts in (singles, sentences)]

    def pace(rival):
        """Its seconds for all the words, by their letters."""
        return seconds(partial(rival, sample)) * len("".join(words)) / len("".join(sample))

    paces = [pace(convert)]

    def beside(work):
        """A machine's speed drifts over minutes, so CTranslate2 is timed just before and just after each row."""
        taken = seconds(work)
        paces.append(pace(convert))
        return taken, statistics.fmean(paces[-2:]) / taken

    rows = {}
    with loaded(lang, given.to, given.rank) as interfaces:
        rows |= {name: (*small(call), *beside(partial(call, words))) for name, call in chosen(interfaces)}
    word, sentence, everything = (
        commands([pairs[word] for word in some], lang, given.to, given.rank, folder / str(at))
        for at, some in enumerate((singles[:1], tens[:10], words))
    )
    for name, work in chosen(everything):
        if name == "check":
            timed = (taken := seconds(work)), pace(score) / taken
        else:
            timed = (seconds(work), None) if name == "mine" else beside(work)
        rows[name] = seconds(word[name]), seconds(sentence[name]), *timed
    return {"CTranslate2": (*small(convert), statistics.median(paces), 1.0)} | rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=100_000)
    parser.add_argument("--lang", default="hi")
    parser.add_argument("--to", choices=["native", "roman"], default="native")
    parser.add_argument("--rank", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--only", nargs="+", metavar="INTERFACE", help="as the table names them")
    given = parser.parse_args()
    converter.CACHED_WORDS = 0
    with tempfile.TemporaryDirectory() as folder:
        found = measure(given, Path(folder))
    rows = [
        {f"{given.words:,} {given.lang} words to {given.to}": name, "words a second": f"{given.words / taken:,.0f}",
         "ratio": f"{ratio:.2f}" if ratio else "",
         "one word, ms": f"{word * 1e3:,.1f}", "ten words, ms": f"{sentence * 1e3:,.1f}"}
        for name, (word, sentence, taken, ratio) in found.items()
    ]  # fmt: skip
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
