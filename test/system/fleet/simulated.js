// A sidecar's side of the protocol without a gateway, for tests and benchmarks that need many or dishonest ones.
import { createHash, createPublicKey, randomBytes, randomUUID, sign } from 'node:crypto';

/** `parts` has `generateSigningKey`, `Signer`, `MerkleTree`, `leafHash` and `canonicalJson` of src/audit. */
export function simulatedMachines({ generateSigningKey, Signer, MerkleTree, leafHash, canonicalJson }) {
  return class SimulatedMachine {
    token = `hookgate_machine_${randomBytes(32).toString('hex')}`;
    cursor = { branch: 0, after: 0 };
    tree = new MerkleTree();
    records = [];
    sentAt = Date.now();

    constructor(name, { key = generateSigningKey(), logId = randomUUID() } = {}) {
      Object.assign(this, { name, key, logId, signer: new Signer(logId, key) });
    }

    enrolment() {
      const challenge = `hookgate enrolment\n${createHash('sha256').update(this.token).digest('hex')}\n`;
      return {
        token: this.token,
        auditKey: createPublicKey(this.key).export({ type: 'spki', format: 'der' }).toString('base64url'),
        proof: sign(null, Buffer.from(challenge), this.key).toString('base64url'),
        name: this.name,
        user: `${this.name}-user`,
      };
    }

    append(drafts) {
      for (const draft of drafts) {
        const place = { v: 1, id: randomUUID(), logId: this.logId, seq: this.tree.size + 1, prev: this.leaf };
        this.appendText(canonicalJson({ time: new Date().toISOString(), ...draft, ...place }));
      }
      return this;
    }

    appendText(body) {
      this.leaf = leafHash(body);
      this.tree.append(this.leaf);
      this.records.push({ seq: this.tree.size, body });
    }

    /** The same machine, as a backup of its first `size` records would bring it back. */
    copy(size = this.tree.size) {
      const copy = new SimulatedMachine(this.name, this);
      for (const { body } of this.records.slice(0, size)) copy.appendText(body);
      return Object.assign(copy, { token: this.token, cursor: this.cursor, sentAt: this.sentAt });
    }

    shipment(limit = 1000) {
      return {
        ...this.cursor,
        checkpoint: this.signer.sign(this.tree.size, this.tree.root()),
        sentAt: new Date(++this.sentAt).toISOString(),
        records: this.records.filter(({ seq }) => seq > this.cursor.after).slice(0, limit),
      };
    }
  };
}
