import useSWR from "swr";
import { api, reply } from "../api/client";
import type { Folder } from "../machines/machines";

async function findFiles([, folder, q]: [string, Folder, string]) {
  const query = { machine: folder.machine, thread: folder.thread, dir: folder.path, q };
  const { files } = await reply(api.GET("/api/files", { params: { query } }));
  return { folder, text: q, files };
}

/** The folder's files whose paths have `text` in them. Until the host has answered, its last answer is narrowed. */
export function useFiles(folder: Folder | undefined, text: string | undefined) {
  const key = folder && text !== undefined ? ["files", folder, text] : null;
  const { data, error, isLoading } = useSWR(key, findFiles, { keepPreviousData: true });
  if (!folder || text === undefined || error) return { paths: [], isSearching: false };

  const isOfThisFolder = data?.folder.path === folder.path && data.folder.machine === folder.machine;
  if (!isOfThisFolder) return { paths: [], isSearching: isLoading };
  if (data.text === text) return { paths: data.files, isSearching: false };

  const paths = data.files.filter((path) => path.toLowerCase().includes(text.toLowerCase()));
  // What finds nothing goes on finding nothing as it grows, as a person's name after an `@` does.
  const isHopeless = data.files.length === 0 && text.startsWith(data.text);
  return { paths, isSearching: isLoading && !isHopeless };
}
