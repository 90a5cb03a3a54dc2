"""The link that signs the page in, in Chromium."""

from datetime import timedelta

from browsing import chips
from playwright.sync_api import expect
from servers import TOKEN

from sayback.apps.server.sign_in import SHORT_LIFE, sign_in_link


def test_a_link_signs_in_with_no_typing_and_leaves_no_trace(signed_out_page, site):
    page, link, requests = signed_out_page, sign_in_link(site, TOKEN, SHORT_LIFE), []
    page.on("request", lambda request: requests.append(f"{request.url} {request.headers.get('referer')}"))
    page.goto(link)
    expect(chips(page)).to_have_count(3)
    assert page.url == f"{site}/#write"
    page.reload()
    expect(chips(page)).to_have_count(3)
    seen = " ".join(requests)
    assert link.partition("=")[2] not in seen and TOKEN not in seen
    page.go_back()
    assert page.url == "about:blank"


def test_an_expired_link_says_so_and_a_fresh_one_works_in_the_same_tab(signed_out_page, site):
    page = signed_out_page
    page.goto(sign_in_link(site, TOKEN, timedelta(seconds=-1)))
    expect(page.get_by_role("dialog")).to_contain_text("That link has expired")
    assert "sign-in" not in page.url
    page.goto(sign_in_link(site, TOKEN, SHORT_LIFE))
    expect(chips(page)).to_have_count(3)
    expect(page.get_by_role("dialog")).to_have_count(0)
