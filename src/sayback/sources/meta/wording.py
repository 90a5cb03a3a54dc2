"""The sentences that Meta is known to write into chats. Each pattern is for a whole message."""

import regex

EMOJI = r"(?:[\p{Extended_Pictographic}\p{Regional_Indicator}]\S{0,15})"


def _any_of(*patterns: str, flags: int = 0) -> "regex.Pattern[str]":
    return regex.compile("|".join(patterns), flags)


# What nobody types, whichever name, nickname or handle stands before it.
OF_ANYONE = _any_of(
    rf"liked a message\.?|reacted {EMOJI} to (?:your|a|.{{1,80}}'s) message\.?",
    r"sent an attachment\.|sent a live location\.|(?:unsent|pinned|unpinned) a message\.",
    r"(?:wasn't|weren't) notified about this message because they're in (?:quiet|sleep) mode\.?",
    rf"reacted {EMOJI} to (?:your|their) (?:story|note)\.?|added a sticker to your message\.?",
    r"shared a story\.|(?:mentioned|tagged) you in (?:their|a) story\.?",
    r"(?:set|cleared) (?:the nickname for .+|(?:your|(?:his|her|their|your) own) nickname(?: to .+)?)\.",
    rf"set the (?:quick reaction|emoji) to {EMOJI}\.?|changed the (?:chat )?theme to .{{1,40}}\.",
    r"changed who can add people to (?:admins only|all members)\.",
    r"(?:turned on|changed) disappearing messages\. Messages will disappear .+\.",
    # German
    rf"gefällt eine nachricht\.?|(?:hat|hast) mit {EMOJI} auf deine nachricht reagiert\.?",
    r"(?:hat|hast) (?:einen anhang gesendet|eine nachricht (?:zurückgerufen|mit .gefällt mir. markiert))\.",
    # French
    rf"(?:a|avez) aimé un message\.?|(?:a|avez) réagi (?:par |avec )?{EMOJI} à votre message\.?",
    r"(?:a|avez) (?:envoyé une pièce jointe|retiré un message|partagé une story)\.",
    # Spanish
    r"(?:le gustó|le ha gustado|indicó que le gusta) un mensaje\.?",
    rf"reaccionó con {EMOJI} a tu mensaje\.?|(?:envió|enviaste|has? enviado) un archivo adjunto\.",
    # Portuguese
    rf"curtiu uma mensagem\.?|reagiu (?:com )?{EMOJI} à sua mensagem\.?|env(?:iou|iaste) um anexo\.",
    # Italian
    r"ha messo .mi piace. a un messaggio\.?|hai? inviato un allegato\.",
    rf"ha aggiunto la reazione {EMOJI} al tuo messaggio\.?",
    # Dutch
    r"vindt een bericht leuk\.?|(?:heeft|hebt) een bijlage (?:verzonden|gestuurd)\.",
    # Polish
    rf"zareagował\S{{0,3}} {EMOJI} na twoją wiadomość\.?",
    r"polubił\S{0,3} wiadomość\.?|wysłał\S{0,6} załącznik\.",
    # Turkish, Russian, Thai and Hindi
    rf"(?:ได้)?แสดงความรู้สึก {EMOJI} ต่อข้อความของคุณ",
    r"bir mesajı beğendi\.?|bir dosya eki gönderdi\.",
    r"(?:по)?нрави(?:тся|лось) сообщение\.?|отправил\S{0,3} вложение\.",
    r"मैसेज को लाइक किया है",
    flags=regex.IGNORECASE,
)
# What a person might say of someone else, so it counts only after the sender's own name or one of `YOU`.
OF_SENDER = _any_of(
    r"(?:left|joined|created) the (?:group|chat|call|video (?:call|chat))\.|named the group .+\.",
    r"(?:added .+ to|removed .+ from) the group\.|(?:changed|removed) the group (?:photo|name)(?: to .+)?\.",
    r"(?:started|missed) (?:an?|your) (?:audio|video|voice) (?:call|chat)(?: (?:from|with) .+)?\.?",
    r"(?:started|missed) (?:a|your) call(?: from .+)?\.|started sharing video\.|called you\.",
    r"sent (?:an?|\d+) (?:photo|video|link|sticker|GIF|voice message|location|file|attachment)s?\.",
    r"sent (?:a story|a contact card|an event)\.|took a screenshot\.|recorded the screen\.",
    r'changed the theme using AI to ".+|added .+ to the group\. \w+ can only see messages sent after .+\.',
    r"sent a GIF from \w+(?: \w+){0,2}\.|(?:unsent|deleted|pinned|unpinned) a message\.?",
    r"shared a (?:post|reel|product|location)\.|(?:replied|reacted) to (?:your|their|a) story\.?",
    r'created a poll: .+|(?:voted for|(?:changed|removed) \w+ vote|added ").+ (?:in|to) the poll.*',
    r"changed the (?:chat )?theme to .{1,40}|set (?:the )?disappearing message.+\.|sent a doodle\.",
    r"changed the (?:chat )?(?:theme|colou?rs?)\.|(?:added|removed) .+ word effects?.*\.",
    r"(?:made .+ an|(?:added|removed) .+ as a group) admin\.|waved (?:at|hello to) .+[.!]",
    r"turned (?:on|off) (?:member approval|disappearing messages|vanish mode|link sharing).*\.",
    # German, French, Spanish and Portuguese
    r"(?:hat|hast) (?:die Gruppe (?:verlassen|.+ genannt)|.+ Gruppe (?:hinzugefügt|entfernt))\.",
    r"(?:a|avez) (?:quitté le groupe|nommé le groupe .+|(?:ajouté .+ au|retiré .+ du) groupe)\.",
    r"(?:(?:salió del|abandonó el) grupo|(?:agregó|añadió) a .+ al grupo)\.",
    r"(?:saiu do grupo|adicionou .+ ao grupo)\.",
)
OF_NOBODY = _any_of(
    r"You are now connected on Messenger\.?|Say hi to your new Facebook friend, .+\.",
    r"You can now (?:message and call|call) each other(?: and see .+)?\.",
    r"(?:Your|.{1,80}'s) poll has multiple updates\.|A poll has been unsent\.|A screenshot was taken\.",
    r"Current screen was recorded\.|Disappearing messages were (?:turned on|turned off|changed)\..*",
    r"Your other chat (?:with .+ was|has been) archived\.|Previous messages may be in your other chat\.",
    r"Instagram upgraded the security of this chat\..*|This account can't receive your message because .+",
    r"Someone added .+ to the group\. \w+ can only see messages sent after .+\.",
    r"(?:The )?(?:[Vv]ideo|[Aa]udio|[Vv]oice) (?:chat|call) ended\.?|The call ended\.",
    r"This (?:poll|message|content|attachment) (?:is no longer available|was unsent)\.?",
    r"(?:New m|M)essages and calls are secured with end-to-end encryption.*|Message unavailable",
    r"(?:Video chat|Audio call) started\.?|(?:.{1,60} )?เริ่มการโทรด้วยเสียง|การโทรด้วยเสียงสิ้นสุดลงแล้ว",
)
# How Meta speaks of the account's owner, or of someone whom it does not name.
YOU = ("You", "Du", "Dir", "Vous", "Você", "Вы", "A contact", "A participant", "User")
# Meta never starts a sentence with one of these.
TYPED_OPENING = regex.compile(
    r"i|we|he|she|they|it|who|just|also|never|already|ich|er|sie|il|elle|on|eu|ele|ela|te|me",
    regex.IGNORECASE,
)
# Added below a real message.
QUIET_MODE = regex.compile(r"\n[^\n]{1,100} notified about this message because [^\n]{1,60} mode\.\Z")
