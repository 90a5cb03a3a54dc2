"""Turns shortcodes such as `:tada:` into the emoji that they stand for."""

import re
from functools import cache

# The first guard leaves `std::thread::spawn` alone, while `:tada::tada:` is one run of two.
_RUN = re.compile(r"(?<!:)(?::[\w+-]+:)+")
_SHORTCODE = re.compile(r":([\w+-]+):(?::skin-tone-([2-6]):)?")
_FLAG = re.compile(r"flag_([a-z]{2})")
_GENDERED = re.compile(r"^(fe)?male_")
_LIGHTEST_TONE = 0x1F3FB
_REGIONAL_A = 0x1F1E6
_AS_EMOJI = "\ufe0f"
_JOINER = "\u200d"

# Slack's names that the emoji package lacks, or gives to another picture.
_SLACK_NAMES = {
    "barely_sunny": "🌥️",
    "drum_with_drumsticks": "🥁",
    "egg": "🥚",
    "face_palm": "🤦",
    "face_with_cowboy_hat": "🤠",
    "face_with_finger_covering_closed_lips": "🤫",
    "face_with_one_eyebrow_raised": "🤨",
    "face_with_open_mouth_vomiting": "🤮",
    "female_doctor": "👩‍⚕️",
    "fencer": "🤺",
    "first_place_medal": "🥇",
    "grinning_face_with_one_large_and_one_small_eye": "🤪",
    "grinning_face_with_star_eyes": "🤩",
    "hand_with_index_and_middle_fingers_crossed": "🤞",
    "i_love_you_hand_sign": "🤟",
    "juggling": "🤹",
    "knife_fork_plate": "🍽️",
    "ladybug": "🐞",
    "lightning": "🌩️",
    "male_doctor": "👨‍⚕️",
    "medal": "🎖️",
    "mostly_sunny": "🌤️",
    "octagonal_sign": "🛑",
    "partly_sunny_rain": "🌦️",
    "person_doing_cartwheel": "🤸",
    "rain_cloud": "🌧️",
    "second_place_medal": "🥈",
    "serious_face_with_symbols_covering_mouth": "🤬",
    "shocked_face_with_exploding_head": "🤯",
    "shopping_trolley": "🛒",
    "simple_smile": "🙂",
    "smiling_face_with_3_hearts": "🥰",
    "smiling_face_with_smiling_eyes_and_hand_covering_mouth": "🤭",
    "snow_cloud": "🌨️",
    "spock_hand": "🖖",
    "the_horns": "🤘",
    "third_place_medal": "🥉",
    "thumbsup_all": "👍",
    "turkey": "🦃",
}


def show_emoji(text: str) -> str:
    """Replace standard shortcodes, with their skin tones. A workspace's own stay as `:name:`."""
    return _RUN.sub(_show_run, text) if ":" in text else text


def _show_run(run: re.Match[str]) -> str:
    before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
    if (before + after).isascii() and before.isalnum() and after.isalnum():
        return run[0]  # Part of something else, such as 1:100:5 or user:key:value.
    return _SHORTCODE.sub(_show, run[0])


def _show(shortcode: re.Match[str]) -> str:
    name, tone = shortcode.groups()
    found = _look_up(_key(name))
    if found is None:
        return shortcode[0]
    return _with_tone(found, int(tone)) if tone else found


def _look_up(key: str) -> str | None:
    if flag := _FLAG.fullmatch(key):
        return "".join(chr(_REGIONAL_A + ord(letter) - ord("a")) for letter in flag[1])
    # Slack says male-cook and large_red_square where Unicode says man cook and red square.
    unicode_name = _GENDERED.sub(lambda match: "woman_" if match[1] else "man_", key).removeprefix("large_")
    return _by_name().get(key) or _by_name().get(unicode_name)


def _with_tone(plain: str, tone: int) -> str:
    from emoji import is_emoji

    person, joiner, rest = plain.partition(_JOINER)
    toned = person.removesuffix(_AS_EMOJI) + chr(_LIGHTEST_TONE + tone - 2) + joiner + rest
    return toned if is_emoji(toned) else plain


def _key(name: str) -> str:
    return name.strip(":").lower().replace("-", "_")


@cache
def _by_name() -> dict[str, str]:
    from emoji import EMOJI_DATA, STATUS

    whole = {emoji: data for emoji, data in EMOJI_DATA.items() if data["status"] == STATUS["fully_qualified"]}
    names = {_key(data["en"]): emoji for emoji, data in whole.items()}
    aliases = {_key(alias): emoji for emoji, data in whole.items() for alias in data.get("alias", ())}
    return names | aliases | _SLACK_NAMES
