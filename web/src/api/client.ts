import createClient from "openapi-fetch";
import { signOut, useToken } from "../devices/token";
import type { paths } from "./schema";
import type { Schemas } from "./types";

export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    const token = useToken.getState();
    if (token) request.headers.set("Authorization", `Bearer ${token}`);
  },
  onResponse({ request, response, schemaPath }) {
    // Pairing has a 401 of its own, which is about the link and not about this device.
    const isPairing = schemaPath === "/api/devices" && request.method === "POST";
    if (response.status === 401 && !isPairing) signOut();
  },
});

/** The host said no. Any other failure means that it was not reached, and is worth another try. */
export class Refusal extends Error {
  constructor(readonly problem: Schemas["Problem"]) {
    super(problem.message);
  }
}

function isProblem(body: unknown): body is Schemas["Problem"] {
  return typeof body === "object" && body !== null && "code" in body && "hint" in body;
}

/** The body of a call's reply. It throws for anything but success. */
export async function reply<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await call;
  if (response.ok) return data as T;
  // A proxy in front of a host that is away answers too, but not in these terms.
  throw isProblem(error) ? new Refusal(error) : new Error(`the host is out of reach (${response.status})`);
}
