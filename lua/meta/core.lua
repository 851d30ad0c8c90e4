---@meta profkit.core
--- Types for the C module, which is private to profkit. csrc/bind/ says what each method does.

---@class profkit.core
---@field builder fun(byte_limit: number): profkit.core.Store
---@field input fun(source: string|file*): profkit.core.Input
---@field joined fun(input: profkit.core.Input, builder: profkit.core.Store, separator: string, comment: string, no_stack: integer, verbatim: boolean?): profkit.core.Joined
---@field blocks fun(input: profkit.core.Input, builder: profkit.core.Store, leaf_first: boolean?, headless: boolean?, no_stack: integer, offset_mark: string?): profkit.core.Blocks
---@field rows fun(input: profkit.core.Input, builder: profkit.core.Store, call: string?, ...: string): profkit.core.Rows
---@field protobuf fun(input: profkit.core.Input, fail: function, byte_limit: number, ...: integer|boolean|nil): profkit.core.Protobuf
---@field json fun(input: profkit.core.Input, byte_limit: number): profkit.core.Json
---@field spans fun(input: profkit.core.Input, builder: profkit.core.Store): profkit.core.Spans
---@field tagged fun(input: profkit.core.Input, meanings: table, memory: table, spare: table): profkit.core.Tagged
---@field pack_fields fun(...: integer|string|table|false|nil): string
---@field deflater fun(): { write: fun(self: any, bytes: string, is_last: boolean?): string }
---@field terminal_width fun(file: file*): integer?
---@field on_interrupt fun(action: "raise"|"ignore")
---@field precedes fun(a: string, b: string): boolean
---@field list fun(count: integer, value: any): any[]
---@field number_at fun(text: string, position: integer): number?
---@field memo fun(): profkit.core.Memo
---@field now fun(): number
---@field inspect fun(path: string): ("file"|"directory"|"other")?, integer?, string?
---@field identity fun(file: string|file*): string?
---@field read_link fun(path: string): string?
---@field open_descriptor fun(descriptor: integer): file*?, string?
---@field has_failed fun(file: file*): boolean
---@field note_draft fun(path: string): integer?
---@field forget_draft fun(draft: integer?)
---@field replace fun(new: string, old: string): true?, string?
---@field run fun(input: file*, output: file*, errors: file*, ...: string): integer?, string?
---@field session fun(on_end: function, mode: string, is_cpu: boolean, period: number, duration: number, byte_limit: number, holds_signals: boolean?, holds_interrupt: boolean?): profkit.core.Session
---@field enter fun(fn: function, ...: any): ...
---@field run_as_main fun(before: fun(), handler: function, after: fun(finished: boolean, problem: any), chunk: function, ...: string)
---@field coroutine_body fun(thread: thread): any
---@field nanoseconds fun(is_cpu: boolean?): integer
local core = {}

---@class profkit.core.Session
---@field adopt fun(self, thread: thread)
---@field set_calibration_loop fun(self, loop: fun(calls: integer))
---@field pause fun(self): boolean
---@field resume fun(self, waits_for_script: boolean?)
---@field reset fun(self)
---@field stop fun(self): boolean
---@field close fun(self)
---@field state fun(self): { functions: integer, nodes: integer, samples: integer, objects: integer, tick: number, loop_ticks: number?, lost_hook: boolean, failure: string? }
---@field find fun(self, fn: function): integer?
---@field function_at fun(self, id: integer): string, integer, integer, string, string
---@field node_at fun(self, id: integer): integer, integer, integer, integer
---@field sample_at fun(self, id: integer): integer, integer, integer, integer, number

---@class profkit.core.Store
---@field add_metric fun(self): integer
---@field add_string fun(self, text: string): integer
---@field add_function fun(self, name: string, file: string?, module: string?, line: integer?, column: integer?, enclosing: integer?): integer
---@field add_stack fun(self, frames: profkit.Frame|profkit.Frame[], cost: profkit.Cost, calls: integer?, line: integer?, file: string?, labels: integer?)
---@field add_node fun(self, parent: integer?, frame: profkit.Frame): integer
---@field add_tree fun(self, frames: (profkit.Frame|false)[], parents: table<integer, integer|false>): integer[]?, integer?
---@field charge fun(self, node: integer, cost: profkit.Cost, calls: integer?, line: integer?, file: string?, labels: integer?)
---@field measure fun(self, caller: profkit.Frame?, callee: profkit.Frame, total: profkit.Cost?, own: profkit.Cost?, calls: integer?, primitive: integer?, estimated: boolean?, labels: integer?)
---@field finish fun(self, shape: profkit.Shape, counted: boolean): true?, string?
---@field abandon fun(self)
---@field sizes fun(self): integer, integer, integer, integer
---@field total fun(self, metric: integer): number
---@field string_at fun(self, id: integer): string?
---@field function_at fun(self, id: integer): string, string?, string?, integer?, integer?, integer?
---@field path fun(self, node: integer, records: table): table
---@field joiner fun(self, texts: string[], separator: string, leaf_first: boolean?, without_leaf: boolean?): fun(node: integer): string
---@field count_frames fun(self): integer, integer
---@field has_fractions fun(self, metric: integer): boolean
---@field samples fun(self, metric: integer, order: string?): fun(costs: number[]?): integer, integer, number, integer?, integer, integer, integer
---@field label_sets fun(self): integer[]
---@field files fun(self): integer[]
---@field unrecorded fun(self, without_totals: boolean?): integer[]
---@field unused fun(self): integer[]
---@field outline fun(self, metric: integer, least: number, depth: integer, inverted: boolean?): table, table, table, table, table, table, table, boolean
---@field graph fun(self, metric: integer, with_arcs: boolean?, waits: boolean?): profkit.core.Graph
---@field copy_functions fun(self, builder: profkit.core.Store)
---@field rewrite fun(self, builder: profkit.core.Store, plan: table)

---@class profkit.core.Graph
---@field function_at fun(self, id: integer): number, number?, integer?, integer?, boolean, boolean
---@field arc_count fun(self): integer
---@field arcs_of fun(self, fn: integer, are_incoming: boolean?): integer[]
---@field arc_at fun(self, arc: integer): integer, integer, number?, number?, integer?, integer?, boolean, boolean
---@field rank fun(self, key: string, limit: integer?, least: number?): integer[], integer
---@field cycles fun(self): table[]
---@field unfold fun(self, builder: profkit.core.Store, least: number)

---@class profkit.core.Input
---@field peek fun(self, size: integer): string
---@field read fun(self, size: integer): string
---@field line fun(self): string?, integer
---@field peek_line fun(self): string?, integer
---@field position fun(self): integer, integer
---@field state fun(self, field: "source_bytes"|"is_unterminated"|"is_cut"): any

---@class profkit.core.Joined
---@field run fun(self): string, string
---@field answer fun(self, frame: string, fn: integer?)

---@class profkit.core.Json
---@field peek fun(self): string
---@field enter fun(self, is_object: boolean, is_tree: boolean?): integer
---@field step fun(self, depth: integer): string?
---@field take fun(self): string?, number|false|nil
---@field numbers fun(self, depth: integer): boolean
---@field reset fun(self, reuses_numbers: boolean?)
---@field field fun(self, key: string, is_kept: boolean, is_list: boolean, member: string, places: integer?)
---@field record fun(self, depth: integer): integer?, string?, ...
---@field columns fun(self, depth: integer): integer?, boolean?, string?
---@field meanings fun(self, answers: any[]): any[]
---@field column fun(self, field: integer, form: "values"|"rows"|"by row"): table<integer, number>
---@field last fun(self): integer, string?
---@field fault fun(self): string?, boolean

---@class profkit.core.Memo
---@field find fun(self, text: string, first: integer, after: integer): integer?
---@field add fun(self, text: string, answer: integer)

---@class profkit.core.Tagged
---@field define fun(self, byte: integer, kind: string, is_remembered: boolean?, size: integer?, is_signed: boolean?, is_real: boolean?, is_big_endian: boolean?)
---@field read fun(self, may_stop: boolean?, may_lend: boolean?): any, integer
---@field enter fun(self): (integer|true)?

---@class profkit.core.Spans
---@field add_track fun(self): integer
---@field add fun(self, track: integer, fn: integer, start: integer, duration: integer?)
---@field mark fun(self, track: integer, fn: integer?, time: integer, is_end: boolean)
---@field nest fun(self, track: integer, labels: integer?)
---@field faults fun(self): integer, integer, integer, number, integer

---@class profkit.core.Blocks
---@field run fun(self): string, string
---@field frame fun(self, line: string, fn: integer?, is_exact: boolean?)
---@field source_line fun(self, line: string, file: string?, number: integer)
---@field header fun(self, line: string, metric: integer, labels: integer?, fn: integer?, ...: integer?)
---@field drop fun(self)
---@field period fun(self, metric: integer): number?

---@class profkit.core.Protobuf
---@field run fun(self): string?, integer, integer, integer
---@field sizes fun(self): integer, integer, integer, integer, integer
---@field ids fun(self): table
---@field labels_at fun(self, set: integer): string
---@field resolve fun(self, builder: profkit.core.Store, frames: table, lines: table, files: table, labels: table, metrics: table, factors: table, calls: integer?, no_stack: integer, flat: boolean)
---@field unpack fun(self, format: string, bytes: string?): ...
---@field lookup fun(self, table: integer, format: string, optional: boolean?): function

---@class profkit.core.Rows
---@field run fun(self): string, string
---@field lay_out fun(self, positions: integer, line: integer?, least_count: integer, estimated: boolean?, metrics: integer[], factors: table, copies: integer[])
---@field answer fun(self, line: string, register: string, text: string?, defined_at: integer?, column: integer?)
---@field add_form fun(self, start: string, finish: string, register: string, list: integer)
---@field define fun(self, list: integer, number: integer, text: string?, defined_at: integer?, column: integer?)
---@field forget fun(self)
---@field state fun(self): integer, boolean, boolean

return core
