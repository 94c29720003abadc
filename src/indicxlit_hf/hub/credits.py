"""Whom to credit for the public data that this project's recipes read."""

from collections.abc import Iterable

SHARE_ALIKE = "cc-by-sa-4.0"

CREDITS = {
    "aksharantar": (
        "[Aksharantar](https://huggingface.co/datasets/ai4bharat/Aksharantar), by Madhani et al., AI4Bharat: CC BY 4.0 "
        "(collected pairs) and CC0 (mined pairs) by AI4Bharat's site; an early data set card said CC BY-NC."
    ),
    "dakshina": (
        "[Dakshina](https://github.com/google-research-datasets/dakshina) 1.0, by Roark et al., Google Research: "
        "CC BY-SA 4.0."
    ),
    "nepali-dictionary": "[Nepali pairs](https://github.com/pratt778/nepali_transliteration), by pratt778: MIT.",
    "word-lists": (
        "Word lists: Tesseract (Apache-2.0); Unilex (Unicode-3.0); wordfreq by Robyn Speer, FrequencyWords from "
        "OpenSubtitles, OLDI Seed and UD Sindhi-Isra (CC BY-SA 4.0); GATITOS, Google's language resources and "
        "An Crúbadán by Kevin Scannell (CC BY 4.0); urduhack (MIT)."
    ),
    "prose": (
        "Prose: Wikipedia through Dakshina (CC BY-SA 4.0); Common Voice and TICO-19 (CC0); Pratham Books, Global "
        "Storybooks and Google's speech prompts (CC BY; Nepali, Apache-2.0); Premchand (public domain)."
    ),
    "wikidata-names": (
        "[Person names from Wikidata](https://github.com/steveash/NETransliteration-COLING2018), by Merhav and Ash: "
        "CC0."
    ),
    "enamdict": (
        "Foreign names from [ENAMDICT/JMnedict](https://www.edrdg.org/enamdict/enamdict_doc.html), by the Electronic "
        "Dictionary Research and Development Group: CC BY-SA 3.0, under "
        "[its licence](https://www.edrdg.org/edrdg/licence.html)."
    ),
    "tatoeba": "Sentences by the contributors of [Tatoeba](https://tatoeba.org): CC BY 2.0 FR.",
    "sangraha": "[Sangraha](https://huggingface.co/datasets/ai4bharat/sangraha), by AI4Bharat.",
}
RANKING_CREDITS = ("aksharantar", "dakshina", "nepali-dictionary", "word-lists", "prose")
"""What the bundled ranking data was learnt from."""

TEST_SETS = {
    "dakshina": "Dakshina",
    "ak-freq": "Aksharantar, native words",
    "ak-nef": "Aksharantar, foreign names",
    "ak-nei": "Aksharantar, Indian names",
    "ak-nef+ak-nei": "Aksharantar, names",
    "aksharantar-sample": "Aksharantar, a mixed sample",
}
HUB_IDS = {"aksharantar": "ai4bharat/Aksharantar", "sangraha": "ai4bharat/sangraha"}

_SUBSETS = {"ak": "aksharantar"}  # AK-Freq, AK-NEF and AK-NEI


def credit_key(source: str) -> str | None:
    """The public data that a Hub id or a value of the `source` column names, if it is known here."""
    name = source.lower().removeprefix("ai4bharat/")
    family = name.partition("-")[0]
    return next((key for key in (name, _SUBSETS.get(family, family)) if key in CREDITS), None)


def credit_lines(entries: Iterable[str]) -> list[str]:
    """Spell out the keys of `CREDITS`, keep other text, and drop repeats."""
    return list(dict.fromkeys(CREDITS.get(entry, entry) for entry in entries))


def is_share_alike(entries: Iterable[str]) -> bool:
    return any("CC BY-SA" in CREDITS.get(entry, "") for entry in entries)
