import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayback.sources.slack.markup import Markup

render = Markup({"U1": "Ana", "U2": "_bo_ &amp; co"}.get, {"C1": "kitchen"}.get).render


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("<@U1> and <@U1|old-handle>", "@Ana and @Ana"),
        ("<@U2>", "@_bo_ &amp; co"),
        ("<@U8|cy> <@U9>", "@cy @U9"),
        ("<#C1> <#C1|> <#C1|galley> <#G7|>", "#kitchen #kitchen #galley #private-channel"),
        ("<!channel> <!here|@here> <!subteam^S1|@cooks>", "@channel @here @cooks"),
        ("by <!date^1700000000^{date}|14 November>", "by 14 November"),
        ("<https://a.test/_x_/?a=1&amp;b=*2*>", "https://a.test/_x_/?a=1&b=*2*"),
        ("<https://a.test|fish &amp; chips> <mailto:a@b.test>", "fish & chips a@b.test"),
        ("&amp;gt; &lt;@U1&gt; &copy;", "&gt; <@U1> &copy;"),
        ("*very* _much_ ~so~, *_both_* (*<@U1>*)", "very much so, both (@Ana)"),
        ("_see max_line_length_", "see max_line_length"),
        ("run `*a* &lt; _b_` *now*", "run `*a* < _b_` now"),
        ("```\n&gt;&gt;&gt; get(<http://a.test>)\n```\nworks", "```\n>>> get(http://a.test)\n```\nworks"),
        ("&gt;soup?\nyes", "> soup?\nyes"),
        ("she said\n&gt;&gt;&gt;one\n\ntwo", "she said\n> one\n> two"),
        ("&gt; ```a\nb```\nno", "> ```a\n> b```\nno"),
        ("_&gt; soup?_", "> soup?"),
        ("&gt;_&lt;", ">_<"),
    ],
)
def test_markup_is_rendered_once(source, shown):
    assert render(source).text == shown


@pytest.mark.parametrize(
    "text",
    [
        "snake_case_name __init__",
        "2*3*4 or 2 * 3 * 4",
        "~/a to ~/b",
        "*.go in src/*",
        ":+1: :a_b_c:",
        r"¯\_(ツ)_/¯",
    ],
)
def test_marks_that_are_not_emphasis_stay(text):
    assert render(text).text == text


def test_mentions_in_quotes_address_nobody():
    assert render("&gt; ask <@U1>\n<@U2> <@U3|cy> <@U2>").mentions == ("U2", "U3")


@given(st.text("ab &;<>@#|`ltgmp"))
def test_what_was_typed_comes_back(typed):
    assert render(html.escape(f"x{typed}x", quote=False)).text == f"x{typed}x"


@given(st.lists(st.sampled_from([*"<>|*_~`\n\0 a", "```", "<@U1>", "<@", "<h:", "&gt;"])).map("".join))
def test_everything_after_a_block_quote_is_quoted(source):
    assert all(line.startswith("> ") for line in render(f"&gt;&gt;&gt; a{source}").text.split("\n"))
