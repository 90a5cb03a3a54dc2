"""Who is who on the page, in Chromium: saying who you are, joining, splitting, erasing and undoing."""

import pytest
from browsing import app_of, chips, draft, go, hosted, paste, press
from chats import said, telegram
from playwright.sync_api import expect


@pytest.fixture
def jobs(sayback, monkeypatch):
    """The jobs that were asked for. None is run, as each would train in a process of its own."""
    asked = []
    monkeypatch.setattr(sayback.admin, "start_job", lambda kind: asked.append(kind) or True)
    return asked


@pytest.fixture
def site(sayback, jobs):
    sayback.configure(lite=True)
    with hosted(app_of(sayback)) as address:
        yield address


def whatsapp(*writers, day=20):
    return "".join(f"{day}/05/2023, 10:{at:02} - {who}: note {day} {at}\n" for at, who in enumerate(writers))


CLUB = whatsapp("Ana", "Bo", "Cy", "Ana")
TELEGRAM_GROUP = telegram("private_group", (5, "Ana L"), (6, "Di"), (7, "Ed"))


def drop(page, name, text):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": text.encode()})
    expect(page.locator(".uploads > li").first).to_contain_text("new message")


def question(page, service="WhatsApp"):
    return page.get_by_label(f"Which of these people are you in {service}?")


def answer(page, name, service="WhatsApp"):
    question(page, service).select_option(label=name)
    press(page, "Continue")
    expect(page.get_by_text(f"You are {name} in {service}")).to_be_visible()


def test_a_wrong_choice_is_not_joined_to_the_right_one(page, site, sayback):
    page.goto(site)
    drop(page, "Club.txt", CLUB)
    answer(page, "Bo")
    drop(page, "_chat.txt", whatsapp("Ana", "Noor", "Ana", day=21))
    answer(page, "Ana")
    assert (sayback.default_user, sayback.aliases()) == ("whatsapp:Ana", {})
    assert sayback.forget(user="whatsapp:Bo", rebuild=False) == 1


def test_who_you_are_is_asked_again_and_can_be_changed(page, site, sayback):
    page.goto(site)
    drop(page, "Club.txt", CLUB)
    answer(page, "Bo")
    press(page, "Undo the import of Club.txt")
    press(page, "Remove 4 messages")
    expect(page.locator(".toast")).to_have_text("Undid the import, and removed 4 messages.")
    expect(page.locator(".uploads > li")).to_have_count(0)
    assert sayback.default_user is None

    drop(page, "Club.txt", CLUB)
    answer(page, "Cy")
    drop(page, "Club again.txt", CLUB)
    answer(page, "Bo")
    expect(page.get_by_label("In this home").get_by_role("listitem").first).to_contain_text("Nothing new")

    drop(page, "result.json", telegram("personal_chat", (9, "Di"), (5, "Ana L")))
    expect(page.get_by_label("I am also Bo in WhatsApp")).to_be_visible()
    assert sayback.aliases() == {}
    answer(page, "Ana L", "Telegram")
    press(page, "Change who you are in WhatsApp")
    answer(page, "Ana")
    [(first, others)] = sayback.aliases().items()
    assert {first, *others} == {"whatsapp:Ana", "telegram:user5"}
    go(page, "Write")
    expect(page.get_by_role("combobox", name="I am")).to_have_value(sayback.default_user)


@pytest.mark.parametrize("is_joined", [True, False])
def test_a_second_service_is_asked_about_even_after_a_reload(page, site, sayback, is_joined):
    page.goto(site)
    drop(page, "WhatsApp Chat with Bo.txt", whatsapp("Ana", "Bo"))
    expect(page.get_by_text("You are Ana in WhatsApp")).to_be_visible()
    drop(page, "result.json", TELEGRAM_GROUP)
    expect(question(page, "Telegram")).to_be_focused()
    page.reload()
    page.get_by_label("I am also Ana in WhatsApp").set_checked(is_joined)
    answer(page, "Ana L", "Telegram")
    assert sayback.aliases() == ({"whatsapp:Ana": ("telegram:user5",)} if is_joined else {})


def test_people_are_joined_and_split_and_writers_of_one_chat_need_confirming(page, site, sayback):
    sayback.add(
        [said("ana", "one"), said("ana", "two"), said("bo", "three"), said("al", "four", channel="dm")]
    )
    page.goto(f"{site}/#review/people/ana")
    press(page, "Join with someone…")
    page.get_by_label("The same person as").select_option("bo")
    expect(page.get_by_role("dialog")).to_contain_text("Both write in #general")
    press(page, "Join")
    expect(page.get_by_role("dialog").get_by_role("checkbox")).to_be_focused()
    assert sayback.aliases() == {}
    page.get_by_label("The same person as").select_option("al")
    press(page, "Join")
    expect(page.locator(".portrait")).to_contain_text("3 messages")
    assert sayback.aliases() == {"ana": ("al",)}

    sayback.set_owner("ana", "al")
    press(page, "Split off ana")
    press(page, "Split")
    expect(page.locator(".portrait")).to_contain_text("1 message · you")
    assert (sayback.aliases(), sayback.default_user) == ({}, "al")


def test_a_person_and_a_conversation_are_erased_only_after_saying_how_much_goes(page, site, sayback, jobs):
    sayback.add([said("noor", "one", 1), said("noor@work", "two", 2), said("ana", "three", 3)])
    sayback.add([said("ana", "four", 4, "plans"), said("bo", "five", 5, "plans")])
    sayback.join_aliases("noor", "noor@work")
    page.goto(f"{site}/#review/people/noor")
    press(page, "Erase noor")
    expect(page.get_by_role("dialog")).to_contain_text("noor@work: 1 message")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert sayback.counts().messages == 5
    press(page, "Erase noor")
    press(page, "Erase 2 messages")
    expect(page.locator(".portrait")).to_contain_text("ana")
    expect(page.locator("main")).not_to_contain_text("noor")
    assert "noor" not in page.url

    go(page, "Write")
    expect(page.get_by_role("heading", level=1)).to_have_text("plans")
    press(page, "Erase this conversation")
    press(page, "Erase 2 messages")
    expect(page.get_by_role("heading", level=1)).to_have_text("general")
    expect(page.locator("label", has_text="plans")).to_have_count(0)
    assert ([each.text for each in sayback.messages()], jobs) == (["three"], ["upkeep"] * 2)


def test_a_double_click_on_train_starts_one_job(page, site, sayback, jobs):
    sayback.add([said("ana", "one")])
    page.goto(f"{site}/#data")
    page.get_by_role("button", name="Train").evaluate("button => { button.click(); button.click() }")
    expect(page.locator(".toast")).to_have_text("Training is finished.")
    assert jobs == ["train"]


@pytest.mark.parametrize(
    "first", ["From: Al <al@example.org>\nSubject: Survey\n\nFree on Monday?", "Monday?"]
)
def test_the_next_pasted_message_is_not_the_last_senders(page, site, sayback, first):
    page.goto(f"{site}/#write")
    paste(page, first)
    page.get_by_role("switch").check()
    page.get_by_label("Name", exact=True).fill("Sam")  # An empty home has nobody to choose.
    press(page, "Continue")
    if "From:" not in first:
        page.get_by_label("Writing to").select_option(label="Add a name…")
        page.get_by_label("Name", exact=True).fill("al@example.org")
        press(page, "Continue")
    expect(page.get_by_label("Writing to")).to_have_value("al@example.org")
    draft(page).fill("yes")
    draft(page).press("Enter")
    expect(page.locator("label", has_text="Pasted messages")).to_be_visible()

    page.get_by_label("The message to answer").fill("can you review the quokka budget today?")
    expect(page.get_by_label("Writing to")).to_have_value("")
    chips(page).first.click()
    with page.expect_response("**/page/sent"):
        page.keyboard.press("Enter")
    _, _, asked, reply = sayback.messages()
    assert (asked.author, asked.subject, asked.audience, reply.audience) == (None, None, ("Sam",), ("Sam",))


def test_a_draft_stays_in_its_conversation_with_its_writer(page, site, sayback):
    sayback.add([said("maria", "morning", 1), said("lin", "all well?", 2), said("omar", "fine", 3)])
    sayback.add([said("omar", "a word?", 4, "dm"), said("lin", "go on", 5, "dm")])
    page.goto(site)
    expect(page.get_by_label("I am")).to_have_value("omar")
    page.get_by_role("switch").check()
    draft(page).press_sequentially("between us")
    page.locator("label", has_text="general").click()
    expect(draft(page)).to_have_attribute("placeholder", "Message #general")
    for key in ("Control+z", "Control+Shift+z", "Enter"):
        draft(page).press(key)
        expect(draft(page)).to_have_value("")
    page.get_by_role("radio", name="Reply to this").first.press("Space")
    expect(page.get_by_label("Writing to")).to_have_value("maria")
    expect(page.get_by_label("I am")).to_have_value("omar")

    page.get_by_label("I am").select_option("maria")
    page.locator("label", has_text="dm").click()
    expect(draft(page)).to_have_value("between us")
    with page.expect_response("**/page/sent"):
        draft(page).press("Enter")
    assert [(each.author, each.channel, each.text) for each in sayback.messages()][5:] == [
        ("omar", "dm", "between us")
    ]
