// Finding nodes in a graph and in all the bodies inside it.
import type { Diagnostic, GraphBody, GraphNode, ModelGraph } from 'tomnn';

/** A body, with the way to it. */
export interface Level {
  body: GraphBody;
  owner?: { node: GraphNode; index: number; level: Level };
}

export interface Place {
  level: Level;
  node: GraphNode;
}

/** An owner comes before the nodes of its bodies. */
function placesIn(level: Level, found: Place[], levels: Map<GraphBody, Level>) {
  levels.set(level.body, level);
  for (const node of level.body.nodes) {
    found.push({ level, node });
    for (const [index, body] of node.bodies?.entries() ?? []) {
      placesIn({ body, owner: { node, index, level } }, found, levels);
    }
  }
}

export class GraphIndex {
  readonly main: Level;
  readonly places: Place[] = [];
  readonly blocked: Place[];
  /** Those that are blocked, and those whose bodies hold one. */
  readonly marked = new Set<GraphNode>();
  private readonly levels = new Map<GraphBody, Level>();
  private readonly blockers = new Map<string, Diagnostic[]>();
  private searchTexts?: string[];
  private namesInBodies?: Set<string | undefined>;

  constructor(readonly graph: ModelGraph) {
    this.main = { body: graph.main };
    placesIn(this.main, this.places, this.levels);
    for (const blocker of graph.blockers) {
      const key = `${blocker.op}\n${blocker.node ?? ''}`;
      this.blockers.set(key, [...(this.blockers.get(key) ?? []), blocker]);
    }
    this.blocked = this.blockers.size > 0 ? this.places.filter(({ node }) => this.blockersOf(node).length > 0) : [];
    for (const place of this.blocked) {
      for (let next: Place | undefined = place; next; next = next.level.owner) this.marked.add(next.node);
    }
  }

  levelOf(body: GraphBody): Level {
    return this.levels.get(body) ?? this.main;
  }

  /** A loop's condition is computed once before the loop too, and is drawn there, but belongs to its body. */
  isComputedInABody(tensor: string): boolean {
    const resultsOf = ({ level, node }: Place) => (level === this.main ? [] : node.outputs);
    this.namesInBodies ??= new Set(this.places.flatMap(resultsOf).map((index) => this.graph.tensors[index]?.name));
    return this.namesInBodies.has(tensor);
  }

  blockersOf({ op, name }: GraphNode): Diagnostic[] {
    return this.blockers.get(`${op}\n${name}`) ?? [];
  }

  /**
   * The nodes with the text in their name or op, or in the name of a result, an input or output of the model, a weight
   * or a source. Those with a name that is the text come first.
   */
  search(query: string): Place[] {
    const wanted = query.trim().toLowerCase();
    if (!wanted) return [];
    this.searchTexts ??= this.textsToSearch();
    const having = (part: string) => this.places.filter((_, index) => this.searchTexts?.[index]?.includes(part));
    return [...new Set([...having(`\n${wanted}\n`), ...having(wanted)])];
  }

  private textsToSearch(): string[] {
    const { tensors, main } = this.graph;
    const outputNames = new Map<number, (string | undefined)[]>();
    for (const { name, tensors: read } of main.outputs) {
      for (const tensor of read) outputNames.set(tensor, [...(outputNames.get(tensor) ?? []), name]);
    }
    return this.places.map(({ node }) => {
      const own = [...node.outputs, ...node.inputs.filter((tensor) => tensor < main.inputs.length)];
      const named = [...own.map((tensor) => tensors[tensor]), ...(node.weights ?? []), ...(node.sources ?? [])];
      const names = [
        node.name,
        ...named.map((item) => item?.name),
        ...own.flatMap((tensor) => outputNames.get(tensor)),
      ];
      // Only a name lies between two line breaks.
      return `${node.op} ${node.attributes?.opType ?? ''} \n${names.join('\n')}\n`.toLowerCase();
    });
  }
}
