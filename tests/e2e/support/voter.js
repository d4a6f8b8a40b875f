// The real program on a real PostgreSQL.

import { execFile, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import pg from "pg";

const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
const BINARY = `${process.env.CARGO_TARGET_DIR ?? inProject("target")}/debug/voter`;

export async function startPostgres() {
  const script = spawn(inProject("tests/support/postgres.sh"), ["-c fsync=off"], { stdio: ["pipe", "pipe", "inherit"] });
  const [port] = await once(createInterface(script.stdout), "line");
  return { port, stop: () => script.stdin.end() };
}

export class Voter {
  static async provision(postgres, settings) {
    const name = `plg_withvibe_voter_env_${randomBytes(8).toString("hex")}`;
    const provision = readFileSync(inProject("tests/support/provision.sql"), "utf8");
    const server = `127.0.0.1:${postgres.port}/postgres`;
    await query(`postgres://postgres:admin@${server}`, provision.replaceAll("{name}", name).replaceAll("{password}", "secret"));
    const url = `postgres://${name}:secret@${server}?schema=${name}`;
    return Object.assign(new Voter(), { env: { ...settings, DATABASE_URL: url, PGSCHEMA: name, PORT: "0" } });
  }

  async start(command = "run") {
    this.process = spawn(BINARY, [command], { env: this.env, stdio: ["ignore", "pipe", "ignore"] });
    for await (const line of createInterface(this.process.stdout)) {
      this.port = line.match(/:(\d+)\/mcp/)?.[1];
      if (this.port) return;
    }
    throw new Error("voter did not start");
  }

  async stop() {
    if (this.process.kill()) await once(this.process, "exit");
  }

  cli(line) {
    return promisify(execFile)(BINARY, line.split(" "), { env: this.env });
  }

  sql(text) {
    return query(this.env.DATABASE_URL, text);
  }

  addHistory(count) {
    return this.sql(readFileSync(inProject("tests/fixtures/history.sql"), "utf8").replaceAll("{count}", count));
  }
}

async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}
