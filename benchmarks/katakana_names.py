"""Write the bundled katakana model's wider training set: Wikidata's training names, and the foreign ones of ENAMDICT.

    python benchmarks/katakana_names.py /usr/share/edict/enamdict > wider.tsv

Debian's package `enamdict` holds that file. An entry that shares either side with a dev or test name is left out.
"""

import re
import sys
from pathlib import Path

from baseline import data_folder

from indicxlit_hf.data.pairs import read_pairs
from indicxlit_hf.languages import find_language
from indicxlit_hf.text.normalising import normalise_native, normalise_roman

JAPANESE = find_language("ja")
NAME_KINDS = set("sgfmup")
"""Surnames, given names, unclassified names and places; not whole names, firms or titles."""


def enamdict_names(path):
    for kana, kinds, glosses in re.findall(r"(?m)^([ァ-ヴー]+) /\(([a-z,]+)\) (.*)/$", path.read_text("euc_jp")):
        if NAME_KINDS.issuperset(kinds.split(",")):
            spellings = re.sub(r"\(.*?\)", "", glosses).split("/")
            yield from ((latin, kana) for each in spellings if (latin := each.strip().lower()).isalpha())


def plain(latin, kana):
    """Without accents, which ENAMDICT often leaves out."""
    return normalise_roman(latin), normalise_native(kana, JAPANESE)


def main():
    train, dev, test = (
        [pair[:2] for pair in read_pairs(data_folder() / f"kana/wikidata.{split}.tsv", lang=JAPANESE.code)]
        for split in ("train", "dev", "test")
    )
    held = {side for pair in dev + test for side in plain(*pair)}
    known = {plain(*pair)[0] for pair in train}
    more = [pair for pair in enamdict_names(Path(sys.argv[1])) if held.isdisjoint(sides := plain(*pair))
            and sides[0] not in known]  # fmt: skip
    print("\n".join(map("\t".join, dict.fromkeys(train + more))))


if __name__ == "__main__":
    main()
