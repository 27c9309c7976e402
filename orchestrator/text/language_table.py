"""What differs from language to language. A language without a row gets the defaults of `Language`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    """The rules for one language's text. Lists of words are strings with spaces between the words."""

    code: str
    spaces: bool = True  # between words
    sentence_gap: str = " "
    right_to_left: bool = False
    bleu_tokenizer: str = "13a"  # sacrebleu's name
    dotless_i: bool = False  # I and ı are one letter, İ and i another
    apostrophes: str = "’‘´`"  # what people type for one
    loose_apostrophe: str = ""  # a pattern for one that a tokenizer has cut off its word, with the spaces
    letter_marks: str = ""  # a pattern for punctuation that is spelling. An apostrophe inside a word always is
    longest_number: int = 15  # in digits. Longer runs are codes, and are read digit by digit
    decimal_mark: str = ","
    number_words: tuple[str, ...] = ()  # for a minus sign, a decimal mark and a percent sign, if num2words has it
    percent_first: bool = False  # the word comes before its number
    ordinal_endings: str = ""  # a pattern for what follows the digits of an ordinal
    abbreviations: str = ""  # those that sentence-splitter lacks, in lower case and without the last dot
    number_abbreviations: str = ""  # abbreviations only before a number, whatever the splitter says
    sentence_ends: str = ""  # beside the marks that end a sentence in every language
    function_words: str = ""  # frequent words, for telling languages apart
    question_words: str = ""  # those that open a question
    capital_words: str = ""  # those that always have a capital, in lower case

    @property
    def num2words(self) -> str | None:
        """That library's code for the language, if it has it."""
        return {"kk": "kz"}.get(self.code, self.code) if self.number_words else None


_ALL_APOSTROPHES = "’‘´`ʼ"
# TED-LIUM writes "i 'd". A letter in quotes, as in "the 's' key", is no such ending.
_LOOSE_ENDING = r" '(?:(?<=\w ')(?=(?:s|d|m|t|ll|re|ve)(?![\w']))|(?<=\bo ')(?=clock(?![\w'])))"
_EJECTIVE = r"(?<=[hkpqt])'"
_LOOSE_EJECTIVE = r"(?:(?<=[kpqt])|(?<=ch)) ' ?(?=[aiuäïüeo])"
_BESIDE_A_LETTER = r"(?<=\w)'|'(?=\w)"
_HEBREW_MARKS = r"(?<=[א-ת])(?:['׳]|[\"״](?=[א-ת]))"

# fmt: off
_ROWS = [
    Language(
        "en", apostrophes=_ALL_APOSTROPHES, loose_apostrophe=_LOOSE_ENDING, number_words=("minus", "point", "percent"),
        decimal_mark=".",
        abbreviations="mr mrs ms st mt ft jr sr vs gen gov sen rep fig figs inc approx dept univ assoc viz pres fr",
        number_abbreviations="no nos vol vols ch chap sec sect p para ed eq ext est tel ca c ref art apt ver rm pt",
        function_words="the and of to is that with for was it you are this have",
        question_words="who what when where why how can could must do does did is are will would", capital_words="i",
    ),
    Language(
        "de", apostrophes=_ALL_APOSTROPHES, loose_apostrophe=_LOOSE_ENDING, number_words=("minus", "komma", "prozent"),
        abbreviations="bspw inkl exkl zzgl bzw geb gest dipl ing med fr hl mag str sog allg ehem gem insb",
        number_abbreviations="abs bd abb tab kap tel jg dez okt febr max min mind",
        function_words="der die das und ist nicht ein eine mit ich zu den von sie auf",
        question_words="wer wen wem was wann wo woher wohin warum wieso wie welche welcher welches",
    ),
    Language("af", letter_marks=r"(?<!\w)'(?=n\b)"),
    # num2words never returns from some Amharic millions.
    Language("am", longest_number=6, number_words=("ሲቀነስ", "ነጥብ", "በመቶ"), decimal_mark="."),
    Language(
        "ar", right_to_left=True, decimal_mark=".", number_words=("سالب", "فاصلة", "بالمئة"),
        function_words="في من على إلى أن هذا التي عن",
    ),
    Language("ay", apostrophes=_ALL_APOSTROPHES, loose_apostrophe=_LOOSE_EJECTIVE, letter_marks=_EJECTIVE),
    Language("az", dotless_i=True, number_words=("mənfi", "vergül", "faiz")),
    Language("be", apostrophes=_ALL_APOSTROPHES, number_words=("мінус", "коска", "працэнтаў")),
    Language("bn", number_words=("মাইনাস", "দশমিক", "শতাংশ"), decimal_mark="."),
    Language("bo", spaces=False, bleu_tokenizer="char", letter_marks="་", sentence_ends="།"),
    Language("ca", letter_marks=r"(?<=l)·(?=l)", number_words=("menys", "coma", "per cent")),
    Language("ce", number_words=("минус", "а", "процент")),
    Language("ckb", right_to_left=True),
    Language("crh", dotless_i=True),
    Language("cs", number_words=("mínus", "celá", "procent"), function_words="se na je že to jsem ale jako pro"),
    Language("cy", number_words=("minws", "pwynt", "y cant"), decimal_mark="."),
    Language("da", number_words=("minus", "komma", "procent")),
    Language("dv", right_to_left=True),
    Language("dz", spaces=False, bleu_tokenizer="char", letter_marks="་", sentence_ends="།"),
    Language("el", sentence_ends=";", function_words="και το να της την που είναι για"),
    Language("eo", number_words=("minus", "komo", "procentoj")),
    Language(
        "es", number_words=("menos", "coma", "por ciento"), ordinal_endings=r"\.?º",
        abbreviations="sr sra srta dra ud uds av avda", number_abbreviations="pág págs núm vol cap art tel",
        function_words="el los las que y en una por con para es del", question_words="qué quién cuándo dónde cómo cuál",
    ),
    Language("fa", right_to_left=True, decimal_mark=".", number_words=("منفی", "ممیز", "درصد")),
    Language("fi", number_words=("miinus", "pilkku", "prosenttia")),
    Language(
        "fr", number_words=("moins", "virgule", "pour cent"), ordinal_endings="er|ème|e",
        abbreviations="mme mlle mm st ste av bd", number_abbreviations="vol chap art tél janv févr sept oct nov déc",
        function_words="le les et est une des du que pas dans pour je il", question_words="pourquoi comment combien où",
    ),
    Language("gn", apostrophes=_ALL_APOSTROPHES),
    Language("hch", letter_marks=rf"\+|{_BESIDE_A_LETTER}"),
    Language(
        "he", right_to_left=True, letter_marks=_HEBREW_MARKS, decimal_mark=".", number_words=("מינוס", "נקודה", "אחוז"),
        function_words="של את על לא זה עם הוא",
    ),
    Language("hi", decimal_mark=".", function_words="है के में की और से को का"),
    Language("hu", number_words=("mínusz", "egész", "százalék")),
    Language("id", number_words=("minus", "koma", "persen")),
    Language("is", number_words=("mínus", "komma", "prósent")),
    Language(
        "it", number_words=("meno", "virgola", "per cento"), ordinal_endings="º",
        function_words="il di che è non per una sono della gli",
    ),
    Language(
        "ja", spaces=False, sentence_gap="", bleu_tokenizer="char", decimal_mark=".",
        number_words=("マイナス", "点", "パーセント"),
    ),
    Language("kk", number_words=("минус", "бүтін", "пайыз")),
    Language("km", spaces=False, bleu_tokenizer="char"),
    Language("kn", number_words=("ಮೈನಸ್", "ಬಿಂದು", "ಪ್ರತಿಶತ"), decimal_mark="."),
    Language("ko", bleu_tokenizer="char", decimal_mark=".", number_words=("마이너스", "점", "퍼센트")),
    Language("lo", spaces=False, bleu_tokenizer="char"),
    Language("lt", number_words=("minus", "kablelis", "procentų")),
    Language("lv", number_words=("mīnus", "komats", "procenti")),
    Language("mt", letter_marks=r"(?<=\w)'"),
    Language("my", spaces=False, bleu_tokenizer="char"),
    Language(
        "nl", number_words=("min", "komma", "procent"), ordinal_endings="ste|de|e",
        function_words="het een van en niet dat ik zijn voor op",
    ),
    Language("no", number_words=("minus", "komma", "prosent")),
    Language("nv", apostrophes=_ALL_APOSTROPHES, letter_marks=_BESIDE_A_LETTER),
    Language("pl", number_words=("minus", "przecinek", "procent"), function_words="się nie że jest na do jak ale"),
    Language("ps", right_to_left=True),
    Language(
        "pt", number_words=("menos", "vírgula", "por cento"), ordinal_endings=r"\.?º",
        function_words="não uma os que em para com do da é",
    ),
    Language("qu", apostrophes=_ALL_APOSTROPHES, loose_apostrophe=_LOOSE_EJECTIVE, letter_marks=_EJECTIVE),
    Language("quc", apostrophes=_ALL_APOSTROPHES, letter_marks=r"(?<=\w)'"),
    Language("ro", number_words=("minus", "virgulă", "la sută")),
    Language("ru", number_words=("минус", "запятая", "процентов"), function_words="и в не на что это он как я"),
    Language("sd", right_to_left=True),
    Language("sk", number_words=("mínus", "celá", "percent")),
    Language("sl", number_words=("minus", "vejica", "odstotkov")),
    Language("sm", letter_marks=_BESIDE_A_LETTER),
    Language("sr", number_words=("minus", "zapeta", "posto")),
    Language("sv", number_words=("minus", "komma", "procent")),
    Language("te", number_words=("మైనస్", "పాయింట్", "శాతం"), decimal_mark="."),
    Language("tet", number_words=("menus", "vírgula", "pursentu")),
    Language("tg", number_words=("минус", "нуқта", "фоиз")),
    Language("th", spaces=False, bleu_tokenizer="char", decimal_mark=".", number_words=("ลบ", "จุด", "เปอร์เซ็นต์")),
    Language(
        "tr", dotless_i=True, number_words=("eksi", "virgül", "yüzde"), percent_first=True,
        function_words="bir ve bu için ile çok değil",
    ),
    Language("ug", right_to_left=True),
    Language(
        "uk", apostrophes=_ALL_APOSTROPHES, number_words=("мінус", "кома", "відсотків"),
        function_words="і що не на це він як та",
    ),
    Language("ur", right_to_left=True, decimal_mark="."),
    Language("uz", apostrophes=_ALL_APOSTROPHES + "ʻ", letter_marks=r"(?<=[og])'"),
    Language("vi", number_words=("âm", "phẩy", "phần trăm")),
    Language("yi", right_to_left=True, letter_marks=_HEBREW_MARKS),
    Language("yua", apostrophes=_ALL_APOSTROPHES, letter_marks=r"(?<=\w)'"),
    Language("yue", spaces=False, sentence_gap="", bleu_tokenizer="zh", decimal_mark="."),
    Language("zh", spaces=False, sentence_gap="", bleu_tokenizer="zh", decimal_mark="."),
]
TABLE = {row.code: row for row in _ROWS}

# Codes that stand for a row's language: its standard variety, a withdrawn code, or a country's.
ALIASES = {
    "arb": "ar", "ayr": "ay", "azj": "az", "cmn": "zh", "cn": "zh", "cz": "cs", "ekk": "et", "fil": "tl", "gug": "gn",
    "iw": "he", "jp": "ja", "jw": "jv", "khk": "mn", "kz": "kk", "lvs": "lv", "nb": "no", "nob": "no", "npi": "ne",
    "pes": "fa", "quy": "qu", "quz": "qu", "swh": "sw", "ua": "uk", "uzn": "uz", "ydd": "yi", "zsm": "ms",
}
NAMED_IN = ("de", "fr", "es")  # besides English, the languages whose names for other languages are understood
# Names that the ISO lists lack or give otherwise.
NAMES = {"el": "Greek", "mdw": "Mboshi", "yue": "Cantonese", "ps": "Pashto", "pa": "Punjabi", "ky": "Kyrgyz"}
OTHER_NAMES = {
    "farsi": "fa", "mandarin": "zh", "castellano": "es", "中文": "zh", "日本語": "ja", "한국어": "ko", "русский": "ru",
    "українська": "uk", "العربية": "ar", "فارسی": "fa", "עברית": "he", "ελληνικά": "el", "हिन्दी": "hi", "ไทย": "th",
    "türkçe": "tr", "polski": "pl", "čeština": "cs", "svenska": "sv", "suomi": "fi", "magyar": "hu", "dansk": "da",
    "norsk": "no", "nederlands": "nl", "italiano": "it", "português": "pt", "română": "ro", "griechisch": "el",
}
# fmt: on
