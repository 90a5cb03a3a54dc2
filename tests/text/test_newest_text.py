"""The mails here are model-written, in the layouts of real mail programs."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayback.text.mail import is_whole_mail, newest_text

SAID = "The flour came this morning."
OLDER = "Is the flour in?\nWe open at six."
QUOTED = "> Is the flour in?\n> We open at six."
WHO = "Ines Okoro <ines@bakery.test>"

ATTRIBUTIONS = [
    f"On Mon, May 8, 2023 at 10:01\u202fAM {WHO} wrote:",
    f"On 8 May 2023, at 10:01, {WHO} wrote:",
    "On 5/8/23 10:01 AM, Ines Okoro wrote:",
    "On Mon, 8 May 2023 10:01:00 +0200, Ines Okoro <ines at bakery.test> wrote:",
    f"Am Mo., 8. Mai 2023 um 10:01 Uhr schrieb {WHO}:",
    f"{WHO} schrieb am Mo., 8. Mai 2023, 10:01:",
    f"Le lun. 8 mai 2023 à 10:01, {WHO} a écrit\xa0:",
    f"El lun, 8 may 2023 a las 10:01, {WHO} escribió:",
    f"Em seg., 8 de mai. de 2023 às 10:01, {WHO} escreveu:",
    f"Il giorno lun 8 mag 2023 alle ore 10:01 {WHO} ha scritto:",
    f"Op 8 mei 2023 om 10:01 heeft {WHO} het volgende geschreven:",
    f"Den mån 8 maj 2023 kl 10:01 skrev {WHO}:",
    f"man. 8. mai 2023 kl. 10:01 skrev {WHO}:",
    f"ma 8. toukok. 2023 klo 10.01 {WHO} kirjoitti:",
    f"pon., 8 maj 2023 o 10:01 {WHO} napisał(a):",
    f"{WHO}, 8 May 2023 Pzt, 10:01 tarihinde şunu yazdı:",
    f"пн, 8 мая 2023 г. в 10:01, {WHO}:",
    f"8 мая 2023 г., в 10:01, {WHO} написал(а):",
    f"2023年5月8日(月) 10:01 {WHO}:",
    f"{WHO} 于2023年5月8日周一 10:01写道：",
    f"2023년 5월 8일 (월) 오전 10:01, {WHO}님이 작성:",
    f"\u202bבתאריך יום ב׳, 8 במאי 2023 ב-10:01 מאת \u202a{WHO}\u202c\u200f:\u202c",
    f"2023-05-08 10:01 GMT+02:00 {WHO}:",
    f"---- On Mon, 08 May 2023 10:01:00 +0200 {WHO} wrote ----",
]
HEADER_BLOCKS = [
    f"From: {WHO}\nSent: Monday, May 8, 2023 10:01 AM\nTo: Omar\nSubject: Flour",
    f"________________________________\nFrom: {WHO}\nDate: 8 May 2023 10:01\nTo: Omar\nSubject: Flour",
    "*From:* Ines Okoro\n*Sent:* Monday, May 8, 2023 10:01 AM\n*To:* Omar;\nLin\n*Subject:* Flour",
    "From: Ines Okoro\n\nSent: Monday, May 8, 2023 10:01 AM\n\nTo: Omar\n\nSubject: Flour",
    "Date: Mon, 8 May 2023 10:01:00 +0200\nSubject: Flour\nFrom: ines@bakery.test\nTo: omar@mill.test",
    f"-----Original Message-----\nFrom: {WHO}",
    f"---------- Forwarded message ---------\nFrom: {WHO}\nDate: Mon, May 8, 2023\nSubject: Flour",
    f"Begin forwarded message:\n\nFrom: {WHO}\nSubject: Flour\nDate: 8 May 2023",
    "De: Ines Okoro\nEnviado el: lunes, 8 de mayo de 2023 10:01\nPara: Omar\nAsunto: Flour",
    "Da: Ines Okoro\nInviato: lunedì 8 maggio 2023 10:01\nA: Omar\nOggetto: Flour",
    "Van: Ines Okoro\nVerzonden: maandag 8 mei 2023 10:01\nAan: Omar\nOnderwerp: Flour",
    "Från: Ines Okoro\nSkickat: den 8 maj 2023 10:01\nTill: Omar\nÄmne: Flour",
    "Od: Ines Okoro\nWysłane: poniedziałek, 8 maja 2023 10:01\nDo: Omar\nTemat: Flour",
    "От: Ines Okoro\nОтправлено: 8 мая 2023 г. 10:01\nКому: Omar\nТема: Flour",
    "发件人： Ines Okoro\n发送时间： 2023年5月8日 10:01\n收件人： Omar\n主题： Flour",
    "差出人: Ines Okoro\n送信日時: 2023年5月8日 10:01\n宛先: Omar\n件名: Flour",
    "From: Ines Okoro\nSent: \u200eMonday\u200e, \u200eMay\u200e 8, 2023 10\u200e:\u200e01 AM\nTo: Omar",
    "Von: Ines Okoro\nGesendet: Montag, 8. Mai 2023 10:01\nAn: Omar",
    f"---- 回复的原邮件 ----\n| 发件人 | {WHO} |\n| 日期 | 2023-05-08 10:01 |\n| 抄送至 | |",
    f"---- Mensaje respondido ----\n| De | {WHO} |\n| Fecha | 08/05/2023 10:01 |\n| Asunto | Flour |",
    "From: Ines Okoro\nDate: 2023-05-08 10:01\nTo: Omar",
    f"------&nbsp;Original&nbsp;------\nFrom:&nbsp;{WHO}\nDate:&nbsp;8 May 2023\nSubject:&nbsp;Flour",
    # Welsh, which no list names.
    f"Oddi wrth: {WHO}\nAnfonwyd: 8 Mai 2023 10:01\nAt: Omar\nPwnc: Flour",
]
ENDINGS = [
    "-- \nOmar Aziz\nEverything we mill is grown within ten miles.",
    "--\nOmar Aziz | Miller",
    "Omar Aziz\nHead of Milling\nRiver Mill Ltd\nTel +44 1632 960001",
    "Sent from my iPad",
    "Sent from my BlackBerry 10 smartphone on the Example network.",
    "Outlook für Android herunterladen",
    "This message is confidential. If you received it in error, delete it.",
    "Sent from my Samsung Galaxy smartphone.",
    "Sent from my Verizon, Samsung Galaxy S21 smartphone",
    "Sent from my phone, please excuse any typos",
    "Sent from Mail for Windows 10",
    "Sent from Mail<https://mail.test/x> for Windows",
    "Sent from Yahoo Mail on Android",
    "Sent with Proton Mail secure email.",
    "Get Outlook for iOS\n<https://outlook.test/ios>",
    "Envoyé de mon iPhone",
    "Yahoo Mail: Search, Organize, Conquer",
    "Yahoo Mail : Recherchez, organisez, maîtrisez<https://yahoo.test/a?b=c>",
    "Yahoo Mail: Pesquise, organize e aumente sua produtividade",
    "Inviata da Windows Mail",
    "| |\nOmar\n|\n|\nomar@mill.test\n|",
    "Sent from my Bell Samsung device over Canada’s largest network.",
    "Sent from my Metro By T-Mobile 4G LTE Android Device",
    "Sent via the Samsung Galaxy S22 5G, an AT&T 5G smartphone",
    "Sent from my Sony Xperia™ smartphone",
    "发自网易邮箱大师",
    "Отправлено из мобильной Почты Mail.ru",
    "CAUTION: External email. Do not open attachments unless you trust the sender.",
    "Enviado desde mi iPhone",
    "Inviato da iPhone",
    "Verstuurd vanaf mijn iPad",
    "Von meinem Samsung Galaxy Smartphone gesendet.",
    "Diese Nachricht wurde von meinem Android-Mobiltelefon mit K-9 Mail gesendet.",
    "Отправлено с iPhone",
    "iPhoneから送信",
    "发自我的iPhone",
    "나의 iPhone에서 보냄",
    "iPhone'umdan gönderildi",
    "\t[[alternative HTML version deleted]]",
    "_______________________\nBakers mailing list\nbakers@lists.test\nhttps://lists.test/listinfo/bakers",
    '-- \nYou received this message because you are subscribed to the Google Groups "Bakers" group.',
    "---------------------\nTo unsubscribe, e-mail: bakers-unsubscribe@lists.test",
    "-------------- next part --------------\nA non-text attachment was scrubbed...\nName: a.png",
    "This email has been checked for viruses by Example antivirus software.\nhttps://av.test",
    "CONFIDENTIALITY NOTICE\n\nThis email is confidential and intended for the addressee. If you\n"
    "have received it in error, notify the sender and delete it.\n\nRiver Mill Ltd is registered in England.",
    "Diese E-Mail enthält vertrauliche Informationen. Wenn Sie nicht der richtige Adressat sind oder\n"
    "diese E-Mail irrtümlich erhalten haben, informieren Sie bitte sofort den Absender.",
]
REAL_TEXT = [
    "On Monday the landlord wrote:\nthe rent goes up in June.",
    "On 3 May 2023 the landlord wrote:\nthe rent goes up in June.",
    "We meet on 8 May 2023 at 10:00:\n- prices\n- ovens",
    "On 8 May 2023 at 10:00 I sent you the following:\ntwo invoices and a receipt.",
    "Write to ines@bakery.test before 8 May 2023 with:\nyour name and size.",
    "My train:\nFrom: Leeds\nTo: York\nDate: 8 May 2023, 10:15\nPlease meet me there.",
    "The label should read\nFrom: River Mill\nTo: The Bakery\nand nothing else.",
    "First the rye.\n--\nThen we can talk about the spelt.",
    "Before\n________________________________\nAfter the line there is more to say.",
    "Orders:\n>50 kg go by van\n>= 200 kg go by lorry",
    "Sent from my office, so it should reach you by Friday.",
    "It has gone.\nSent from my iPhone by mistake, so ignore the first one.",
    "The footer says\nSent from my iPhone\nand I cannot turn it off.",
    "Plan:\n--\nmill first\nbake later",
    "Scores\n--\nOmar 3\nInes 4",
    "Prices:\n| rye | 3 |\n| oats | 2 |",
    "The order is off.\nSent by phone",
    "Do two things.\nGet the phone",
    "Yahoo Mail: it is down again, so ring me",
    "The footer says Sent from my iPhone",
    'Please remove "Sent from my iPhone"',
    "My train:\n| From | Leeds |\n| To | York |\n| Date | 8 May 2023 10:15 |",
    "From: the mill\nSent: 8 May 2023\nTo: the bakery\nThat is all the label says.",
    "--- Prices ---\nRye: 3\nOats: 2",
    "This email came from outside the company. Do not click the links in it.",
    "Warning: the oven is hot. Do not open it.",
    "Caution: I think this email is from an external sender.",
    "Note: the external mail server is down until noon.",
    "Note: the delivery is outside the back door.",
    "External email is blocked today.",
    "Everyone sees this:\n\nCAUTION: This email originated from outside of the organization.",
    "To turn the tip off, see https://aka.ms/LearnAboutSenderIdentification today.",
    "The original message was clearer.\nForwarded mail never is.",
    "You asked how to leave.\n\nTo unsubscribe, send an email to the list's owner.",
    "Hello,\n\nThis email is confidential, so please keep it to yourself until I have told all the staff.",
    "It is ready.\n\nBest regards,\nOmar",
    "Thanks,\nOmar\n\nP.S. The invoice is at https://mill.test/9",
    "Try these people.\n\nLin Chen\nHead of Sales\nlin@farm.test",
    "It is ready.\n\nOmar Aziz\nwill bring it round, and you can ring him on 01632 960001.",
]


def newest(body):
    return newest_text(body, sender="Omar Aziz")


@pytest.mark.parametrize("attribution", ATTRIBUTIONS)
def test_an_attribution_goes_with_its_mail_wherever_the_answer_stands(attribution):
    assert newest(f"{SAID}\n\n{attribution}\n\n{QUOTED}") == SAID
    assert newest(f"{SAID}\n{attribution}\n{QUOTED}") == SAID
    assert newest(f"{attribution}\n{QUOTED}\n\n{SAID}") == SAID
    assert newest(f"{SAID}\n\n{attribution}\n\n{OLDER}") == SAID


@pytest.mark.parametrize("attribution", ATTRIBUTIONS[:-1])
def test_an_attribution_may_be_wrapped_at_any_usual_width(attribution):
    for width in range(50, 80):
        wrapped = textwrap.fill(attribution, width, break_long_words=False, break_on_hyphens=False)
        assert newest(f"{SAID}\n\n{wrapped}\n\n{QUOTED}") == SAID, wrapped


@pytest.mark.parametrize(
    "history",
    [
        f"On Mon, May 8, 2023 at 10:01 AM, Ines Okoro <\nines@bakery.test> wrote:\n{QUOTED}",
        f"On Mon, May 8, 2023 at 10:01 AM, Ines Okoro <ines@bakery.test\n> wrote:\n{QUOTED}",
        f"On Mon, May 8,\n2023 at 10:01 AM Ines Okoro\n<ines@bakery.test>\nwrote:\n{QUOTED}",
        f"Ines Okoro wrote:\n{QUOTED}",
        "On 8 May 2023, Ines Okoro wrote:\n| Is the flour in?\n\n| We open at six.",
        f'>>>>> "IO" == {WHO} writes:\n\n    IO> Is the flour in?',
        f">>> {WHO} 5/8/2023 10:01 AM >>>\n{OLDER}",
        f"{WHO} writes:\n\n{QUOTED}",
        f"Quoting {WHO}:\n\n{QUOTED}",
        f"> On 8 May 2023, at 10:01, {WHO} wrote:\n>\n{QUOTED}",
        f"On Mon, May 8, 2023 at 10:01 AM, {WHO} wrote:   {OLDER}",
        f"On Mon, May 8, 2023 at 10:01 AM, {WHO} wrote:\n\nIn?\n\nOn 7/5/23 9:00, Lin wrote:\n{QUOTED}",
        "> Could you tell me whether the flour that we ordered last week has come\nin\n> or not?",
    ],
)
def test_other_shapes_of_history(history):
    assert newest(f"{SAID}\n\n{history}") == SAID


@pytest.mark.parametrize(
    "glue",
    [
        " Sent from my iPhone",
        f" {ATTRIBUTIONS[0]}\n{QUOTED}",
        f"------ Original message------From: Ines\n{OLDER}",
        f"Von meinem/meiner Galaxy gesendet\n-------- Ursprüngliche Nachricht --------Von: {WHO} {OLDER}",
        f"Envoyé depuis mon appareil Galaxy-------- Message d'origine --------De : {WHO} {OLDER}",
        f"\n  Le lun., mai 8, 2023 à 10:01, {WHO} a écrit:   {OLDER}",
        f"\n  Am Mo., Mai 8, 2023 at 10:01 schrieb {WHO}:   {OLDER}",
    ],
)
def test_history_may_start_on_the_senders_last_line(glue):
    assert newest(SAID + glue) == SAID


@pytest.mark.parametrize("said", ["It came", "It came 👍 ", "It came at 9", "Did it come?"])
@pytest.mark.parametrize("glue", ["Sent from my Galaxy", f"{ATTRIBUTIONS[0]}\n{QUOTED}"])
def test_the_senders_last_words_need_no_full_stop(said, glue):
    assert newest(said + glue) == said.strip()


TIP = "https://aka.ms/LearnAboutSenderIdentification"
BANNERS = [
    f"[Some people who received this message don't often get email from omar@mill.test. Learn why at {TIP} ]",
    f"[你通常不会收到来自 omar@mill.test 的电子邮件。请访问 {TIP}，以了解这一点为什么很重要]",
    f"U ontvangt niet vaak e-mail van omar@mill.test. Meer informatie over waarom dit belangrijk is<{TIP}>",
    "You don't often get email from omar@mill.test. Learn why this is important",
    "Caution: This is an external email. Please take care when clicking links or opening attachments. "
    "When in doubt, report the message using the 'Report this email' button",
    "EXTERNAL EMAIL: Do not click links or open attachments unless you know the content is safe",
    "*** WARNING: This message comes from an external sender. ***",
    "This email originated outside River Mill. Do not click links unless you recognise the sender.",
    "ACHTUNG: Diese E-Mail stammt von einem externen Absender. Bitte keine Links oder Anhänge öffnen.",
    "ATTENTION : Ce courriel provient de l'extérieur. Ne cliquez sur aucun lien ni pièce jointe.",
    "PRECAUCIÓN: Este correo procede de fuera de la organización.",
    "The flour came\nZjQcmQRYFpfptBannerStart\nBe wary\nZjQcmQRYFpfptBannerEnd",
    "[EXTERNAL]",
    "External Email\n________________________________",
    "Classification: Internal",
]


@pytest.mark.parametrize("banner", BANNERS)
def test_a_servers_banner_goes_however_it_is_wrapped(banner):
    wrapped = [textwrap.fill(banner, width, break_long_words=False) for width in range(66, 80)]
    for each in [banner] if "\n" in banner else [banner, *wrapped]:
        assert newest(f"{each}\n\n{SAID}\n\n{ATTRIBUTIONS[0]}\n{QUOTED}") == SAID, each
    assert newest(f"{banner}\nHi Ines,\n{SAID}") == f"Hi Ines,\n{SAID}"
    assert newest(f"{BANNERS[0]}\n\n{banner}\n\n{SAID}") == SAID


@pytest.mark.parametrize("text", REAL_TEXT)
def test_what_follows_a_banner_stays(text):
    assert newest(f"{BANNERS[7]}\n\n{text}") == text


@pytest.mark.parametrize("block", HEADER_BLOCKS)
def test_a_block_of_headers_starts_the_older_mail(block):
    assert newest(f"{SAID}\n\n{block}\n\n{OLDER}") == SAID
    assert newest(f"{block}\n\n{QUOTED}\n\n{SAID}") == SAID
    assert newest(f"{block}\n\n{OLDER}") == ""


def test_answers_between_quotations_stay():
    body = f"Hi Ines,\n\n{ATTRIBUTIONS[0]}\n> Is the flour in?\nYes\n> And the yeast?\n\nnot yet\n\n-- \nOmar"
    assert newest(body) == "Hi Ines,\n\nYes\n\nnot yet"


def test_the_senders_own_lead_into_a_quotation_stays():
    assert newest("The recipe says:\n> Fold twice.\nSo I did.") == "The recipe says:\n\nSo I did."


@pytest.mark.parametrize("ending", ENDINGS)
def test_signatures_and_footers_go(ending):
    assert newest(f"{SAID}\n\n{ending}\n") == SAID
    assert newest(f"{SAID}\n\n{ending}\n\n{ATTRIBUTIONS[0]}\n{QUOTED}") == SAID
    assert newest(f"{SAID}\n\n{ATTRIBUTIONS[0]}\n{QUOTED}\n\n{ending}") == SAID


def test_a_sign_off_and_a_postscript_outlast_the_contact_details():
    body = f"{SAID}\n\nKind regards,\nOmar Aziz\nRiver Mill Ltd\nwww.mill.test\n\nPS: bring the sacks back."
    assert newest(body) == f"{SAID}\n\nKind regards,\nOmar Aziz\n\nPS: bring the sacks back."


@pytest.mark.parametrize("text", REAL_TEXT)
def test_real_text_that_looks_like_any_of_these_stays(text):
    assert newest(text) == text
    assert newest(f"{text}\n\n{ATTRIBUTIONS[1]}\n\n{QUOTED}") == text


@settings(max_examples=150)
@given(
    st.sampled_from(REAL_TEXT),
    st.sampled_from(["", *ENDINGS[:2], *ENDINGS[3:]]),
    st.lists(st.sampled_from(ATTRIBUTIONS + HEADER_BLOCKS), max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_text_survives_any_ending_and_history(text, ending, openings, newline):
    history = "".join(f"\n\n{each}\n{QUOTED if each in ATTRIBUTIONS else OLDER}" for each in openings)
    assert newest(f"{text}\n\n{ending}{history}".replace("\n", newline)) == text


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from([*"\n".join(ATTRIBUTIONS + HEADER_BLOCKS + ENDINGS).split(" "), "\n", "\n> "]))
)
def test_nothing_is_ever_added(pieces):
    body = " ".join(pieces)
    remaining = iter(body)
    assert all(character in remaining for character in "".join(newest(body).split()))


@pytest.mark.parametrize(
    "text", ["> is it in?\nnot yet", "one\n--\ntwo", "at 10:30:\nbread", "to: do\nfrom: here"]
)
def test_chat_is_not_taken_for_mail(text):
    assert not is_whole_mail(text)
