// A picker of villages within a district, on a client that is generated from the OpenAPI file:
//
//   npx openapi-typescript http://localhost:8080/api/v1/reference-data/openapi.yaml -o api.d.ts
import createClient from "openapi-fetch";
import type { components, paths } from "./api";

type Code = components["schemas"]["ResolvedCode"];

export class Lists {
  private readonly client;

  constructor(baseUrl: string, token: string) {
    this.client = createClient<paths>({
      baseUrl,
      headers: { Authorization: `Bearer ${token}` },
      // The keys of where are query parameters themselves.
      querySerializer: { object: { style: "form", explode: true } },
    });
  }

  /** The villages of a district that match what has been typed. */
  async villages(district: string, typed: string, signal?: AbortSignal): Promise<Code[]> {
    const query = { valueSet: "village", q: typed, where: { "where.district": district } };
    const { data, error } = await this.client.GET("/search", { params: { query }, signal });
    if (error) throw new Error(error.error.message);
    return data.data.codes;
  }

  /** The district that a village is in, if it has one. */
  async districtOf(village: string): Promise<Code | undefined> {
    const query = { valueSet: "village", link: "district", code: village };
    const { data, error } = await this.client.GET("/translate", { params: { query } });
    if (error) throw new Error(error.error.message);
    return data.data.codes[0];
  }

  /** Labels for stored codes, or else the reason why there is none. */
  async labels(valueSet: string, codes: string[]): Promise<string[]> {
    const items = codes.map((code) => ({ valueSet, code }));
    const { data, error } = await this.client.POST("/resolve", { body: { items } });
    if (error) throw new Error(error.error.message);
    return data.data.results.map((result) => result.code?.label ?? `(${result.reason})`);
  }
}

/** Fills choices as the user types in input. An answer that comes too late is dropped. */
export function attachPicker(lists: Lists, district: string, input: HTMLInputElement, choices: HTMLSelectElement): void {
  let pending: AbortController | undefined;
  input.addEventListener("input", async () => {
    pending?.abort();
    pending = new AbortController();
    const { signal } = pending;
    try {
      const villages = await lists.villages(district, input.value, signal);
      choices.replaceChildren(...villages.map(optionFor));
      input.setCustomValidity("");
    } catch (failure) {
      if (signal.aborted) return;
      input.setCustomValidity(String(failure));
      input.reportValidity();
    }
  });
}

function optionFor(village: Code): HTMLOptionElement {
  const postcode = village.metadata.postcode;
  return new Option(typeof postcode === "string" ? `${village.label} (${postcode})` : village.label, village.code);
}

/** A tenant's own postcode for a village. Metadata takes any keys. */
export function postcodeOverride(village: components["schemas"]["Code"], postcode: string): components["schemas"]["TenantCodeInput"] {
  return { valueSet: "village", baseCodeId: village.id, code: village.code, metadata: { postcode } };
}
