/** SVG elements as strings, with everything that a caller supplies escaped. */

type Attributes = Record<string, string | number | undefined>;

export const INK = "#1f2937";
export const MUTED = "#6b7280";
export const RULE = "#e5e7eb";
/** Colours that stay apart under the common kinds of colour blindness. */
export const PALETTE = ["#2563eb", "#ea580c", "#0d9488", "#9333ea", "#ca8a04", "#db2777", "#475569", "#65a30d"];

/** XML has no way to write most control characters, so they become spaces. */
function escapeXml(raw: string): string {
  return raw.replace(/\p{Cc}/gu, " ").replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function round(coordinate: number): number {
  return Math.round(coordinate * 100) / 100;
}

/** `children` are elements; for words, use `text`. */
export function element(tag: string, attributes: Attributes, children: string[] = []): string {
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : ` ${key}="${typeof value === "number" ? round(value) : escapeXml(value)}"`,
  );
  return `<${tag}${pairs.join("")}>${children.join("")}</${tag}>`;
}

export function text(words: string, x: number, y: number, anchor = "start", attributes: Attributes = {}): string {
  return element("text", { x, y, "text-anchor": anchor, fill: INK, ...attributes }, [escapeXml(words)]);
}

/** About how wide words are at the charts' font size. */
export function textWidth(words: string): number {
  return 6.4 * words.length;
}
