// What an export says of itself. `phone/site.py` writes it, as `site.js`.

declare const site: {
  runtime: string;
  code: string;
  values: string;
  games: unknown[];
  answers: { home: { built_in: unknown[] }; about: Record<string, object> };
};

export default site;
