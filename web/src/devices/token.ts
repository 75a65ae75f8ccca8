import { stored } from "../ui/stored";

export const [useToken, setToken] = stored<string | null>("token", null);

export function signOut() {
  setToken(undefined);
}
