// An engine with no dependencies that applies one rule, same-field, to the starting Subjects.
// It trusts the field rows: a fuller engine would check an Exhibit's BLAKE3 hashes before citing it.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Database } from "./sqlite.mjs";

const MAILBOX_HEADER = /^header\.(from|to|cc|bcc|reply-to|sender)$/;

const database = new Database(join(process.env.ENGINE_EVAL_PROFILE, "case.db"));
const table = (name) => [...database.rows(name)];
const subjects = table("subjects").map(([id, name, kind, detail, boundExhibitId]) => ({
  id, name, kind, detail, boundExhibitId,
}));
const exhibits = table("exhibits").map(([id, kind, name, , contentHash, , , , , , withheld, sourceClass]) => ({
  id, kind, name, contentHash, withheld, sourceClass,
}));
const read = new Map(exhibits.filter((e) => e.kind === "capture" && !e.withheld).map((e) => [e.id, e]));
const profileRules = table("profile_rules");

function address(text) {
  const parts = /^(.+)@([^@]+)$/.exec(text);
  return parts && `address ${parts[1]}@${parts[2].toLowerCase()}`;
}

function account(url) {
  if (/^mailto:/i.test(url)) return address(url.slice("mailto:".length).split("?")[0]);
  for (const [platform, prefix] of profileRules) {
    const handle = url.startsWith(prefix) && /^([^/?#]+)\/?([?#]|$)/.exec(url.slice(prefix.length));
    if (handle) return `handle ${handle[1]} on ${platform}`;
  }
  return null;
}

/** Every header mailbox and link that holds one Subject's name and an address or handle. */
function findTies() {
  const own = new Set(table("own_identifiers").map(([value]) => account(value) ?? address(value)));
  const ties = [];
  const links = new Map();
  const tie = (name, identifier, spans) => {
    const named = subjects.filter((subject) => subject.name === name);
    if (named.length === 1 && identifier && !own.has(identifier)) ties.push({ subject: named[0], identifier, spans });
  };
  for (const [exhibitId, field, representation, part, start, end, value, reading, unit] of database.rows("fields")) {
    const exhibit = read.get(exhibitId);
    if (!exhibit || exhibit.sourceClass === "ai-origin") continue;
    const locator = { representation, field, part, start, end };
    const span = { id: `${exhibitId}:${part}:${start}`, exhibitId, contentHash: exhibit.contentHash, locator, value };
    const text = reading ?? value;
    const mailbox = MAILBOX_HEADER.test(field) && /^"?(.*?)"?\s*<([^<>]+)>$/.exec(text);
    if (mailbox) tie(mailbox[1], address(mailbox[2]), [span]);
    else if (field === "link.href") links.set(`${exhibitId} ${unit}`, { identifier: account(text), span });
    else if (field === "link.text") {
      const link = links.get(`${exhibitId} ${unit}`);
      if (link) tie(text, link.identifier, [span, link.span]);
    }
  }
  return ties;
}

function answer(request, ties) {
  const joints = new Map();
  for (const { subject, identifier, spans } of ties) {
    if (!request.startingSubjectIds?.includes(subject.id)) continue;
    const id = `${subject.id} ${identifier}`;
    if (!joints.has(id)) {
      const producer = { kind: "rule", rule: "same-field", version: 1 };
      const claim = `${subject.name} stands with the ${identifier}.`;
      joints.set(id, { id, identityHash: id, claim, subjectIds: [subject.id], producer, support: [] });
    }
    joints.get(id).support.push(...spans);
  }
  const withheld = exhibits.filter((e) => e.withheld).map((e) => ({ exhibitId: e.id, name: e.name }));
  const unread = exhibits.filter((e) => e.kind !== "capture" && !e.withheld).map((e) => e.kind);
  const notRead = [...new Set(unread)].map((kind) => ({
    kind, reason: "kind-not-read", count: unread.filter((other) => other === kind).length,
  }));
  return {
    run: {
      parameters: { followDepth: 1 },
      counts: { total: exhibits.length, read: read.size, withheld: withheld.length, notRead },
    },
    subjects: subjects.filter((subject) => request.startingSubjectIds?.includes(subject.id)),
    joints: [...joints.values()],
    gaps: [{ kind: "search-not-run", entries: notRead.map((n) => ({ ...n, kind: "unread", exhibitKind: n.kind })) }],
    withheld,
  };
}

const ties = findTies();
console.log(JSON.stringify({ progress: `found ${ties.length} ties` }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(answer(JSON.parse(line), ties)));
}
