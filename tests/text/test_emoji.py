import subprocess
import sys

import pytest

from sayback.text.emoji import show_emoji


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (":+1:", "👍"),
        (":-1:", "👎"),
        ("shipped :tada::tada:!", "shipped 🎉🎉!"),
        ("thanks:heart:", "thanks❤️"),
        ("了解:pray:です", "了解🙏です"),
        (":wave::skin-tone-4: hello", "👋🏽 hello"),
        (":v::skin-tone-2:", "✌🏻"),
        (":woman-shrugging::skin-tone-6:", "🤷🏿‍♀️"),
        (":tada::skin-tone-3:", "🎉"),
        (":simple_smile: :the_horns: :spock-hand:", "🙂 🤘 🖖"),
        (":female-scientist: :male_mage:", "👩‍🔬 🧙‍♂️"),
        (":large_green_circle: :large_blue_diamond:", "🟢 🔷"),
        (":flag-np:", "🇳🇵"),
        (":our-logo::fire:", ":our-logo:🔥"),
    ],
)
def test_shortcodes_become_emoji(typed, shown):
    assert show_emoji(typed) == shown


@pytest.mark.parametrize(
    "text",
    ["", "at 10:30:15", "scale 1:100:5", "std::thread::spawn", "user:key:value", ":our-logo:", "a: b:"],
)
def test_other_colons_are_left_alone(text):
    assert show_emoji(text) == text


def test_plain_text_does_not_load_the_emoji_tables():
    code = "import sys, sayback.text.emoji as e; e.show_emoji('note: hi'); print('emoji' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
