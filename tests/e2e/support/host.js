// A stand-in for WithVibe: its page, its panel proxy, its MCP bridge and its API.

import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";

export const MOUNT = "/api/plugins/view/withvibe.voter/env/demo";
const CONTAINER = "172.18.0.7:8080";
const MEMBERS = { ada: "Ada", ben: "Ben", chen: "陈静", ben2: "Ben" };

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, close: () => server.close().closeAllConnections() };
}

export class Host {
  buffersStreams = false;
  /** Its API answers with an error. */
  isApiDown = false;
  /** The paths that the proxy has relayed. */
  relayed = [];
  /** The browsers' ends of the open streams. */
  streams = new Set();

  async start() {
    this.server = await listen((incoming, outgoing) => this.#route(incoming, outgoing).catch(() => outgoing.destroy()));
    this.origin = `http://withvibe.test:${this.server.port}`;
    this.api = `http://127.0.0.1:${this.server.port}`;
    return this;
  }

  async #route(incoming, outgoing) {
    const { url } = incoming;
    const id = incoming.headers.cookie?.match(/withvibe_session=(\w+)/)?.[1];
    if (url.startsWith(MOUNT)) return this.#proxy(incoming, outgoing);
    if (url.startsWith("/bridge/")) return this.#bridge(incoming, outgoing);
    if (url === "/api/auth/me" && this.isApiDown) return outgoing.writeHead(500).end();
    if (url === "/api/auth/me") {
      return outgoing.writeHead(id ? 200 : 401).end(JSON.stringify({ id, email: `${id}@example.com`, name: MEMBERS[id] ?? null }));
    }
    if (url === "/api/workspaces/team") return outgoing.writeHead(id in MEMBERS ? 200 : 403).end('{"id":"team"}');
    outgoing.writeHead(200, { "content-type": "text/html" }).end(`<!doctype html><html lang="en"><title>Host</title>
      <link rel="icon" href="data:,"><body style="margin:0">
      <iframe title="Voter" src="${MOUNT}" style="display:block;border:0;width:100vw;height:100vh"
        sandbox="allow-scripts allow-forms allow-same-origin allow-popups"></iframe>`);
  }

  async #relay(incoming, path, headers) {
    const relayed = request({ host: "127.0.0.1", port: this.voter.port, path, method: incoming.method, headers, agent: false });
    incoming.pipe(relayed).on("error", () => {});
    const [reply] = await once(relayed, "response");
    return reply;
  }

  async #proxy(incoming, outgoing) {
    const path = incoming.url.slice(MOUNT.length) || "/";
    this.relayed.push(path);
    const forwarded = { host: CONTAINER, "x-forwarded-host": incoming.headers.host, "x-forwarded-proto": "http" };
    const reply = await this.#relay(incoming, path, { ...incoming.headers, ...forwarded }).catch(() => null);
    if (!reply) return outgoing.writeHead(502).end("Bad gateway");

    const { headers } = reply;
    if (headers.location?.startsWith("/")) headers.location = MOUNT + headers.location;
    if (headers["set-cookie"]) headers["set-cookie"] = headers["set-cookie"].map((line) => line.replace(/Path=\//i, `Path=${MOUNT}/`));
    outgoing.writeHead(reply.statusCode, headers);
    if (path === "/ui/events") {
      this.streams.add(outgoing.on("close", () => this.streams.delete(outgoing)));
      if (this.buffersStreams) return outgoing.end(await buffer(reply));
    }
    reply.on("error", () => outgoing.destroy()).pipe(outgoing);
  }

  async #bridge(incoming, outgoing) {
    const headers = { ...incoming.headers, host: CONTAINER, "x-withvibe-user-id": incoming.url.split("/")[2] };
    delete headers.authorization;
    const reply = await this.#relay(incoming, "/mcp", headers);
    const whole = await buffer(reply);
    outgoing.writeHead(reply.statusCode, reply.headers).end(whole);
  }
}
