import { create } from "zustand";
import { onWrite, read, write } from "../ui/stored";
import { complain } from "../ui/Toasts";
import { type DraftFile, discard, keep } from "./files";

export interface Draft {
  text: string;
  files: DraftFile[];
}

export const EMPTY: Draft = { text: "", files: [] };

/** The host's limits, checked here so that a file is refused before it is copied and uploaded. */
const MAX_FILES = 20;
const MAX_FILE_MIB = 32;

/** What has been read from storage, or was too large for it, by place. */
const useDrafts = create<{ cache: Map<string, Draft> }>(() => ({ cache: new Map() }));
onWrite("draft.", (name) => {
  // The others stay, since one that was too large for storage is nowhere else.
  const { cache } = useDrafts.getState();
  if (name) cache.delete(name.slice("draft.".length));
  else cache.clear();
  useDrafts.setState({ cache });
});

function draftAt(place: string): Draft {
  const { cache } = useDrafts.getState();
  const draft = cache.get(place) ?? read<Draft>(`draft.${place}`) ?? EMPTY;
  cache.set(place, draft);
  return draft;
}

export const useDraft = (place: string) => useDrafts(() => draftAt(place));

export const isBlank = ({ text, files }: Draft) => !text.trim() && files.length === 0;

export const hasDraft = (place: string) => !isBlank(draftAt(place));

export const useHasDraft = (place: string) => useDrafts(() => hasDraft(place));

export function changeDraft(place: string, change: (draft: Draft) => Partial<Draft>) {
  const draft = { ...draftAt(place), ...change(draftAt(place)) };
  write(`draft.${place}`, draft.text || draft.files.length > 0 ? draft : undefined);
  useDrafts.setState(({ cache }) => ({ cache: cache.set(place, draft) }));
}

export function dropDraft(place: string) {
  draftAt(place).files.forEach(discard);
  changeDraft(place, () => EMPTY);
}

/** Puts back a message that was not sent, ahead of whatever has been written since. */
export function restoreDraft(place: string, unsent: Draft) {
  changeDraft(place, ({ text, files }) => ({
    text: [unsent.text, text].filter(Boolean).join("\n\n"),
    files: [...unsent.files, ...files],
  }));
}

export function detach(place: string, file: DraftFile) {
  changeDraft(place, ({ files }) => ({ files: files.filter(({ key }) => key !== file.key) }));
  discard(file);
}

export function attach(place: string, picked: File[]) {
  for (const file of picked) {
    if (draftAt(place).files.length >= MAX_FILES)
      return complain(`A message takes up to ${MAX_FILES} files.`);
    if (file.size > MAX_FILE_MIB * 2 ** 20) {
      complain(`The file ${file.name} is over ${MAX_FILE_MIB} MiB. Name it by its path on the host instead.`);
      continue;
    }
    const { file: kept, copied } = keep(file);
    changeDraft(place, ({ files }) => ({ files: [...files, kept] }));
    copied.catch(() => {
      detach(place, kept);
      complain(`The file ${file.name} cannot be read, or the browser has no room for it.`);
    });
  }
}
