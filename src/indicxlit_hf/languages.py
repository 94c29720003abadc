"""The one table of languages and scripts. No other module knows a language by name."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from .errors import XlitError

Direction = Literal["native", "roman"]
"""Where a conversion goes to."""


@dataclass(frozen=True)
class Script:
    code: str
    """ISO 15924, which Unicode's script properties also go by."""
    name: str
    zeros: str = ""
    """The zero of each set of digits; the first set is the one written."""
    block: int | None = None
    """Where its Unicode block starts, if the block is laid out like Devanagari's."""
    right_to_left: bool = False
    southern: bool = False
    """It tells short e and o from long ones, and marks a final consonant with a virama."""

    @property
    def letters(self) -> str:
        """A character class of its letters and signs, for `regex` patterns with the V1 flag."""
        # Unicode files the Sindhi words for "and" and "in" as symbols.
        return rf"[\p{{scx={self.code}}}&&[\p{{L}}\p{{M}}\u06fd\u06fe]--[\u02b0-\u036f]]"


LATIN = Script("Latn", "Latin")
ARABIC = Script("Arab", "Arabic", "۰٠", right_to_left=True)
BENGALI = Script("Beng", "Bengali", "০", 0x980)
DEVANAGARI = Script("Deva", "Devanagari", "०", 0x900)
GUJARATI = Script("Gujr", "Gujarati", "૦", 0xA80)
GURMUKHI = Script("Guru", "Gurmukhi", "੦", 0xA00)
KANNADA = Script("Knda", "Kannada", "೦", 0xC80, southern=True)
KATAKANA = Script("Kana", "Katakana")
MALAYALAM = Script("Mlym", "Malayalam", "൦", 0xD00, southern=True)
MEETEI = Script("Mtei", "Meetei Mayek", "꯰")
ODIA = Script("Orya", "Odia", "୦", 0xB00)
SINHALA = Script("Sinh", "Sinhala", "෦", southern=True)
TAMIL = Script("Taml", "Tamil", "௦", 0xB80, southern=True)
TELUGU = Script("Telu", "Telugu", "౦", 0xC00, southern=True)


@dataclass(frozen=True)
class Language:
    code: str
    """Also the model's tag: `hi` is `__hi__`."""
    long_code: str
    """Three letters, as Aksharantar names its files."""
    name: str
    native_name: str
    script: Script
    aliases: tuple[str, ...] = ()
    marks: str = ".?,;"
    """Its full stop, question mark, comma and semicolon."""
    commonest: bool = False
    """Text in its script is read as this language unless another is named."""
    variants: tuple[str, str] = ("", "")
    """Letters that other keyboards produce, and this language's own forms of them."""
    inner_apostrophe: bool = False
    """An apostrophe is part of its spelling, and so does not end a word."""
    word_gap: str = " "
    stand_in: str | None = None
    """The language whose tag serves when a model has none for this one."""
    accents: str = ""
    """Accented letters that tell how its Roman side sounds: that is in Europe's spellings, not in an Indic scheme."""
    companion: str | None = None
    """The bundled model beside the main one that serves it."""

    def __hash__(self) -> int:
        return hash(self.code)  # it is hashed for each word, so not by all its fields


_DANDA, _PERSIAN_MARKS, _PERSIAN_FORMS = "।?,;", "۔؟،؛", ("يىكهة", "ییکہۃ")

LANGUAGES = (
    Language("as", "asm", "Assamese", "অসমীয়া", BENGALI, (), _DANDA, inner_apostrophe=True),
    Language("bn", "ben", "Bengali", "বাংলা", BENGALI, ("bangla",), _DANDA, commonest=True),
    Language("brx", "brx", "Bodo", "बड़ो", DEVANAGARI, ("boro",), _DANDA, inner_apostrophe=True),
    Language("doi", "doi", "Dogri", "डोगरी", DEVANAGARI, ("dgo",), _DANDA, inner_apostrophe=True, stand_in="hi"),
    Language("gom", "kok", "Konkani", "कोंकणी", DEVANAGARI),
    Language("gu", "guj", "Gujarati", "ગુજરાતી", GUJARATI, commonest=True),
    Language("hi", "hin", "Hindi", "हिंदी", DEVANAGARI, (), _DANDA, commonest=True),
    Language("ja", "jpn", "Japanese", "日本語", KATAKANA, ("katakana",), commonest=True, word_gap="・",
             accents="àáâãäåçèéêëíîïñòóôõöøúüýāăćčđėęěğīıłńņōőřśşšūżžșț", companion="katakana"),
    Language("kn", "kan", "Kannada", "ಕನ್ನಡ", KANNADA, commonest=True),
    Language("ks", "kas", "Kashmiri", "کٲشُر", ARABIC, (), _PERSIAN_MARKS, variants=_PERSIAN_FORMS),
    Language("mai", "mai", "Maithili", "मैथिली", DEVANAGARI, (), _DANDA, inner_apostrophe=True),
    Language("ml", "mal", "Malayalam", "മലയാളം", MALAYALAM, commonest=True),
    Language("mni", "mni", "Manipuri", "ꯃꯤꯇꯩꯂꯣꯟ", MEETEI, ("meitei",), "꯫?,;", commonest=True),
    Language("mr", "mar", "Marathi", "मराठी", DEVANAGARI),
    Language("ne", "nep", "Nepali", "नेपाली", DEVANAGARI, ("npi",), _DANDA),
    Language("or", "ori", "Odia", "ଓଡ଼ିଆ", ODIA, ("oriya", "ory"), _DANDA, commonest=True),
    Language("pa", "pan", "Punjabi", "ਪੰਜਾਬੀ", GURMUKHI, ("panjabi",), _DANDA, commonest=True),
    Language("sa", "san", "Sanskrit", "संस्कृतम्", DEVANAGARI, (), _DANDA),
    Language("sd", "sid", "Sindhi", "سنڌي", ARABIC, ("snd",), ".؟،؛", variants=("یىكہ", "ييڪه")),
    Language("si", "sin", "Sinhala", "සිංහල", SINHALA, ("sinhalese",), commonest=True),
    Language("ta", "tam", "Tamil", "தமிழ்", TAMIL, commonest=True),
    Language("te", "tel", "Telugu", "తెలుగు", TELUGU, commonest=True),
    Language("ur", "urd", "Urdu", "اردو", ARABIC, (), _PERSIAN_MARKS, commonest=True, variants=_PERSIAN_FORMS),
)  # fmt: skip

_KIN = {
    "as": "bn or", "bn": "as hi", "brx": "hi mr", "doi": "hi pa", "gom": "mr hi", "gu": "hi mr", "hi": "mr gu",
    "kn": "te hi", "ks": "ur sd", "mai": "hi mr", "ml": "kn hi", "mr": "hi gu", "ne": "hi mr", "or": "bn hi",
    "pa": "hi gu", "sa": "hi mr", "sd": "ur ks", "ta": "ml te", "te": "kn hi", "ur": "sd ks",
}  # fmt: skip

ENGLISH = Language("en", "eng", "English", "English", LATIN)
"""Names the Roman side, in word models and in upstream's interfaces."""


def find_language(name: str, among: Iterable[Language] = LANGUAGES) -> Language:
    """Look a language up by code or name, in any letter case. A region or script suffix (`hi-IN`) is allowed."""
    known = list(among)
    code, _, suffix = str(name).strip().lower().replace("_", "-").partition("-")
    for language in known:
        names = (language.code, language.long_code, language.name.lower(), language.native_name, *language.aliases)
        other_script = len(suffix) == 4 and suffix != language.script.code.lower()
        if code in names and not other_script:
            return language
    listing = ", ".join(f"{language.code} ({language.name})" for language in known)
    raise XlitError(f"Unknown language {name!r}. The known ones are {listing}.")


def kin_of(language: Language) -> list[Language]:
    """Two languages that spell names and loan words much as this one does, letter for letter; or none."""
    return [each for code in _KIN.get(language.code, "").split() for each in LANGUAGES if each.code == code]


def tag(code: str) -> str:
    """The token that tells a model the language."""
    return f"__{code}__"


def served_by(codes: Collection[str]) -> list[Language]:
    """The table's languages for a model with tags for these codes: those, and the ones that borrow such a tag."""
    return [language for language in LANGUAGES if language.code in codes or language.stand_in in codes]


def serving_tag(language: Language, codes: Collection[str]) -> str:
    """The language's own tag if it is among those of `codes`, else its stand-in's."""
    return tag(language.code if language.code in codes else str(language.stand_in))


def new_language(code: str, script_code: str) -> Language:
    """Describe a language that a model was taught but the table lacks."""
    scripts = {language.script.code: language.script for language in LANGUAGES}
    return Language(code, code, code, code, scripts.get(script_code, Script(script_code, script_code)))


def commonest_languages(among: Iterable[Language] = LANGUAGES) -> list[Language]:
    """For each script, the language that its text is read as when none is named."""
    by_script: dict[Script, Language] = {}
    for language in among:
        if language.commonest or language.script not in by_script:
            by_script[language.script] = language
    return list(by_script.values())
