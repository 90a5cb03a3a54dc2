const form = document.querySelector("form");

async function showMessages() {
  const messages = await (await fetch("/messages")).json();
  const items = messages.map(({ author, text }) =>
    Object.assign(document.createElement("li"), { textContent: `${author}: ${text}` }),
  );
  document.getElementById("messages").replaceChildren(...items);
  // This is all that the widget needs: it asks for new replies whenever its context is set.
  document.querySelector("sayback-assist").context = { messages };
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  form.send.disabled = true; // A double click would post twice.
  try {
    const response = await fetch("/messages", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ text: form.draft.value }),
    });
    if (response.ok) form.reset();
  } finally {
    form.send.disabled = false;
  }
  await showMessages();
});

showMessages();
