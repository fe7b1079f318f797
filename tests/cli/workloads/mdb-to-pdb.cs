// Copies an assembly, and turns its .mdb file into a portable PDB, which mcs cannot write.
// Usage: mdb-to-pdb.exe INPUT OUTPUT beside|embedded
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;
using Mono.CompilerServices.SymbolWriter;

static class MdbToPdb {
	const int HiddenLine = 0xfeefee;
	static readonly Dictionary<int, Document> documents = new Dictionary<int, Document> ();

	static void AddLines (MethodDefinition method, MonoSymbolFile symbols) {
		var entry = symbols.GetMethodByToken (method.MetadataToken.ToInt32 ());
		if (entry == null || !method.HasBody)
			return;
		var instructions = method.Body.Instructions.ToDictionary (i => i.Offset);
		foreach (var lines in entry.GetLineNumberTable ().LineNumbers.GroupBy (l => l.Offset)) {
			var line = lines.Last ();
			if (!instructions.ContainsKey (line.Offset))
				continue;
			if (!documents.ContainsKey (line.File))
				documents [line.File] = new Document (symbols.GetSourceFile (line.File).FileName);
			var point = new SequencePoint (instructions [line.Offset], documents [line.File]);
			point.StartLine = point.EndLine = line.IsHidden ? HiddenLine : line.Row;
			point.StartColumn = line.IsHidden ? 0 : 1;
			point.EndColumn = line.IsHidden ? 0 : 2;
			method.DebugInformation.SequencePoints.Add (point);
		}
	}

	static void Main (string[] arguments) {
		var module = ModuleDefinition.ReadModule (arguments [0]);
		var symbols = MonoSymbolFile.ReadSymbolFile (arguments [0] + ".mdb");
		foreach (var method in module.GetTypes ().SelectMany (type => type.Methods))
			AddLines (method, symbols);
		ISymbolWriterProvider writer = new PortablePdbWriterProvider ();
		if (arguments [2] == "embedded")
			writer = new EmbeddedPortablePdbWriterProvider ();
		module.Write (arguments [1], new WriterParameters { SymbolWriterProvider = writer });
	}
}
