import type { components } from "./schema";

export type Schemas = components["schemas"];

export type Agent = Schemas["AgentInfo"];
export type Attachment = Schemas["Attachment"];
export type Sender = Schemas["Sender"];
export type Change = Schemas["Change"];
export type Conversation = Schemas["Conversation"];
export type FileChange = Schemas["FileChange"];
export type Item = Schemas["ItemView"];
export type Message = Schemas["MessageView"];
export type Request = Schemas["RequestView"];
export type Response = Schemas["ResponseView"];
export type Roster = Schemas["RosterView"];
export type Subagent = Schemas["SubagentView"];
export type Thread = Schemas["ThreadView"];
export type Update = Schemas["Update"];

export type ItemOf<Kind extends Item["kind"]> = Extract<Item, { kind: Kind }>;
