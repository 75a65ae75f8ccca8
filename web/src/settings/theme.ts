import { stored } from "../ui/stored";

export const THEMES = ["system", "light", "dark"] as const;

export const [useTheme, setTheme] = stored<(typeof THEMES)[number]>("theme", "system");

export function followTheme() {
  const apply = (theme: string) => document.documentElement.setAttribute("data-theme", theme);
  apply(useTheme.getState());
  useTheme.subscribe(apply);
}
