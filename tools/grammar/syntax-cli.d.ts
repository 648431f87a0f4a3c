// The part of syntax-cli that the table generator uses. The package ships no types.

declare module 'syntax-cli' {
  interface GrammarSymbol {
    getSymbol(): string;
  }

  interface Production {
    getLHS(): GrammarSymbol;
    getRHS(): GrammarSymbol[];
    isEpsilon(): boolean;
    getOriginalSemanticAction(): string | null;
  }

  interface Grammar {
    getProductions(): Production[];
    getNonTerminals(): GrammarSymbol[];
  }

  interface ParsingTable {
    /** By state and symbol: `s3`, `r7`, `acc`, or the state to go to after a nonterminal. */
    get(): Record<string, Record<string, string | number>>;
    getConflictsData(): Record<string, Record<string, { conflict: string; resolved: string | false }>>;
  }

  const syntax: {
    Grammar: { fromString(text: string, options: { mode: 'LALR1' }): Grammar };
    LRParsingTable: new (options: { grammar: Grammar }) => ParsingTable;
  };
  export default syntax;
}
