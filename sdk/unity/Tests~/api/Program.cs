using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;

namespace ApiCheck
{
    /// <summary>
    /// Fails if a line of the file named by the first argument is no longer true of the SDK. If all are, and the second
    /// argument is "record", it adds the new ones. The Unity layer is compiled into this program.
    /// </summary>
    static class Program
    {
        static int Main(string[] args)
        {
            IEnumerable<Type> types = typeof(Instep.Ticket).Assembly.GetExportedTypes()
                .Concat(typeof(Program).Assembly.GetExportedTypes().Where(type => type.Namespace == "Instep" && type.Name != "Bridge")); // that is a test double
            var today = new SortedSet<string>(types.SelectMany(Listing.Of), StringComparer.Ordinal);
            string[] recorded = File.ReadAllLines(args[0]), gone = recorded.Where(line => !today.Contains(line)).ToArray();
            foreach (string line in gone) Console.WriteLine($"FAIL  gone or changed: {line}");
            if (gone.Length > 0) return 1;
            if (args.Last() == "record") File.WriteAllText(args[0], string.Join("\n", today) + "\n");
            Console.WriteLine($"ok    the API has its {recorded.Length} recorded lines, and {today.Count - recorded.Length} more");
            return 0;
        }
    }

    /// <summary>Describes a type in lines that each say what a user may do with it. So an addition changes no line.</summary>
    static class Listing
    {
        const BindingFlags All = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.FlattenHierarchy;

        public static IEnumerable<string> Of(Type type) => Facts(type).Concat(type.GetMembers(All).Where(Listed).SelectMany(Member)).Select(fact => $"{Name(type)}: {fact}");

        static IEnumerable<string> Facts(Type type)
        {
            string kind = type.IsEnum ? "enum of " + Name(type.GetEnumUnderlyingType()) : type.IsInterface ? "interface" : type.IsByRefLike ? "ref struct" : type.IsValueType ? "struct" : "class";
            yield return $"{kind} in {type.Namespace}{Constraints(type.GetGenericArguments())}";
            if (type.IsEnum || type.IsSubclassOf(typeof(Delegate))) yield break;
            for (Type parent = type.BaseType; parent != null && parent != typeof(object) && parent != typeof(ValueType); parent = parent.BaseType) yield return $"is {Name(parent)}";
            foreach (Type face in type.GetInterfaces().Where(face => face.IsVisible && !type.IsSubclassOf(typeof(Exception)))) yield return $"is {Name(face)}";
            if (type.IsInterface || !type.IsSealed && type.GetConstructors(All).Any(Visible))
            {
                // This is one line, because a new abstract member breaks every type that users have derived.
                IEnumerable<MethodInfo> methods = type.IsInterface ? type.GetInterfaces().Append(type).SelectMany(face => face.GetMethods()) : type.GetMethods(All);
                yield return $"a derived type must write ({string.Join(", ", methods.Where(m => m.IsAbstract).Select(m => m.Name).OrderBy(name => name, StringComparer.Ordinal))})";
            }
        }

        /// <summary>Inherited members are listed too, so that one may move to a base class. Those that come from .NET or Unity are not.</summary>
        static bool Listed(MemberInfo member) => member.DeclaringType.Namespace.StartsWith("Instep") &&
            !(member.DeclaringType.IsSubclassOf(typeof(Delegate)) && member.Name != "Invoke");

        static bool Visible(MethodBase method) => method.IsPublic || method.IsFamily || method.IsFamilyOrAssembly;

        /// <summary>Properties and events appear as their accessors.</summary>
        static IEnumerable<string> Member(MemberInfo member)
        {
            if (member is FieldInfo field && (field.IsPublic || field.IsFamily) && !field.IsSpecialName)
            {
                string modifiers = Word(field.IsFamily, "protected") + (field.IsLiteral ? "const " : Word(field.IsStatic, "static") + Word(field.IsInitOnly, "readonly"));
                yield return $"{modifiers}{Name(field.FieldType)} {field.Name}{(field.IsLiteral ? " = " + Value(field.GetRawConstantValue()) : "")}";
            }
            if (member is MethodBase method && Visible(method))
            {
                Type[] generic = method.IsGenericMethod ? method.GetGenericArguments() : Type.EmptyTypes;
                bool overridable = method.IsVirtual && !method.IsFinal && !method.ReflectedType.IsSealed && !method.ReflectedType.IsInterface;
                string modifiers = Word(!method.IsPublic, "protected") + Word(method.IsStatic, "static") + Word(overridable, "virtual");
                string name = method is MethodInfo info ? $"{Name(info.ReturnType)} {info.Name}{Arguments(generic)}" : "new";
                string extends = Word(method.IsDefined(typeof(System.Runtime.CompilerServices.ExtensionAttribute)), "this");
                yield return $"{modifiers}{name}({extends}{string.Join(", ", method.GetParameters().Select(Parameter))}){Constraints(generic)}";
            }
        }

        /// <summary>It has the name, because a caller may give an argument by name.</summary>
        static string Parameter(ParameterInfo p)
        {
            string type = !p.ParameterType.IsByRef ? Name(p.ParameterType) : (p.IsOut ? "out " : p.IsIn ? "in " : "ref ") + Name(p.ParameterType.GetElementType());
            return $"{Word(p.IsDefined(typeof(ParamArrayAttribute)), "params")}{type} {p.Name}{(p.IsOptional ? " = " + Value(p.RawDefaultValue) : "")}";
        }

        static string Constraints(Type[] parameters) => string.Concat(parameters.Select(p =>
        {
            string[] needs = p.GetGenericParameterConstraints().Select(Name)
                .Concat(p.GenericParameterAttributes.HasFlag(GenericParameterAttributes.ReferenceTypeConstraint) ? new[] { "class" } : new string[0])
                .Concat(p.GenericParameterAttributes.HasFlag(GenericParameterAttributes.DefaultConstructorConstraint) ? new[] { "new()" } : new string[0])
                .OrderBy(name => name, StringComparer.Ordinal).ToArray();
            return needs.Length == 0 ? "" : $" where {p.Name} : {string.Join(", ", needs)}";
        }));

        static string Name(Type type)
        {
            if (type.IsByRef) return "ref " + Name(type.GetElementType());
            if (type.IsArray) return $"{Name(type.GetElementType())}[{new string(',', type.GetArrayRank() - 1)}]";
            if (type.IsGenericParameter) return type.Name;
            string name = type.Name.Split('`')[0];
            for (Type outer = type.DeclaringType; outer != null; outer = outer.DeclaringType) name = outer.Name.Split('`')[0] + "." + name;
            return name + Arguments(type.GetGenericArguments());
        }

        static string Arguments(Type[] types) => types.Length == 0 ? "" : $"<{string.Join(", ", types.Select(Name))}>";

        static string Value(object value) => value == null ? "default" : value is string ? $"\"{value}\"" : FormattableString.Invariant($"{value}");

        static string Word(bool has, string word) => has ? word + " " : "";
    }
}
