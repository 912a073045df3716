const PREVIEW_DELAY = 150, DRAFT_DELAY = 1000, RETRY_DELAY = 4000;
const MOST_KEEPALIVE_BYTES = 60000;
const form = document.getElementById("answers");

// A personal link carries its token after the #, which browsers never send. Post it, and clear it from the history.
function signInFromLink() {
  const signIn = document.getElementById("sign-in");
  if (!signIn || !location.hash) return;
  signIn.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  signIn.submit();
}

// What scrolls sideways must be within reach of the keyboard.
const scrollers = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});

function adapt(root) {
  const short = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  const full = { ...short, weekday: "short", year: "numeric", timeZoneName: "short" };
  const [inTables, inText] = [short, full].map((style) => new Intl.DateTimeFormat(undefined, style));
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = (time.closest("td") ? inTables : inText).format(new Date(time.dateTime));
  }
  document.fonts.ready.then(() => {
    for (const box of root.querySelectorAll(".scroll, .display, .long, .figure")) scrollers.observe(box);
  });
}

// Renews #live while something in it is pending, or as often as it asks.
function keepLive(delay = 500) {
  const live = document.getElementById("live");
  if (!live || !(live.dataset.every || live.querySelector("[data-pending]"))) return;
  setTimeout(async () => {
    try {
      if (!document.hidden && !(live.dataset.every && live.contains(document.activeElement))) {
        const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
        const fresh = page.getElementById("live");
        if (fresh) {
          live.replaceWith(fresh);
          adapt(fresh);
        }
      }
    } catch {} // the server may be restarting
    keepLive(Math.min(10000, delay * 2));
  }, live.dataset.every ? live.dataset.every * 1000 : delay);
}

async function post(address, body) {
  const headers = { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value, Accept: "application/json" };
  const isSmall = typeof body === "string" && new Blob([body]).size < MOST_KEEPALIVE_BYTES;
  const response = await fetch(address, { method: "POST", headers, body, keepalive: isSmall });
  const reply = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(reply.message), { isRefusal: true });
  return reply;
}

const say = (text) => (document.getElementById("status").textContent = text);

// Sends changed answers one request at a time, so that an older text never overtakes a newer one.
function sender(address, delay, onReply, onFailure) {
  const changed = new Set();
  let timer, isBusy = false;
  const later = (wait) => (clearTimeout(timer), (timer = setTimeout(send, wait)));
  async function send() {
    if (isBusy || !changed.size) return;
    const labels = [...changed];
    changed.clear();
    isBusy = true;
    let wait = delay;
    try {
      onReply(await post(address, JSON.stringify(Object.fromEntries(labels.map((label) => [label, answer(label)])))), !changed.size);
    } catch (error) {
      labels.forEach((label) => changed.add(label));
      onFailure(error);
      wait = RETRY_DELAY;
    }
    isBusy = false;
    later(wait);
  }
  return { note: (label) => (changed.add(label), later(delay)), send, isBehind: () => isBusy || changed.size > 0 };
}

function showReadings(readings) {
  for (const [label, html] of Object.entries(readings)) {
    const box = document.getElementById(`reading-${label}`);
    box.innerHTML = html;
    form.elements[label].setAttribute("aria-invalid", Boolean(box.querySelector(".unread")));
    adapt(box);
    // On a phone the bar would hide it. A tall field keeps its place, or the cursor would leave the screen.
    if (document.activeElement.matches(`input[name="${label}"]`)) box.scrollIntoView({ block: "nearest" });
  }
}

function watchAnswers() {
  const previews = sender(form.dataset.preview, PREVIEW_DELAY, showReadings, () => {});
  form.addEventListener("input", ({ target: { name } }) => {
    if (document.getElementById(`reading-${name}`)) previews.note(name);
    document.getElementById(`mark-${name}`)?.classList.add("is-old");
  });
  for (const picker of form.querySelectorAll("[data-fills]")) {
    picker.parentElement.hidden = false;
    picker.addEventListener("change", () => loadCode(picker).catch((error) => say(`Not loaded. ${error.message}`)));
  }
}

function saveDrafts() {
  const failed = (error) => say(`Not saved. ${error.isRefusal ? error.message : "The server is out of reach; trying again."}`);
  const drafts = sender(form.dataset.draft, DRAFT_DELAY, (_, isAll) => isAll && say("Draft saved"), failed);
  let isSubmitting = false;
  form.addEventListener("input", ({ target: { name } }) => {
    if (!name) return;
    isSubmitting = false;
    drafts.note(name);
    say("");
  });
  form.addEventListener("submit", () => (isSubmitting = true));
  document.addEventListener("visibilitychange", drafts.send);
  addEventListener("beforeunload", (event) => {
    if (isSubmitting || !drafts.isBehind()) return;
    drafts.send();
    event.preventDefault();
  });
}

const showCount = () => (document.getElementById("answered").textContent = countAnswered());

async function loadCode(picker) {
  if (!picker.files.length) return;
  const body = new FormData();
  body.append("file", picker.files[0]);
  const field = form.elements[picker.dataset.fills];
  field.value = (await post(picker.dataset.load, body)).code;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  picker.value = "";
}

signInFromLink();
addEventListener("hashchange", signInFromLink);
adapt(document);
keepLive();
if (form) watchAnswers();
if (form?.dataset.draft) {
  saveDrafts();
  showCount();
  form.addEventListener("input", showCount);
}
