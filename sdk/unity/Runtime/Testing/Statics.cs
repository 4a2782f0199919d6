using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Instep
{
    /// <summary>Finds the static fields that some code changes, to explain a failed determinism check.</summary>
    internal static class Statics
    {
        const int Depth = 4, MaxElements = 256;

        /// <summary>Looks in the types of a game's namespace, and in those that its state holds.</summary>
        public static string[] ChangedBy(Action work, Type game, IEnumerable<Type> held)
        {
            FieldInfo[] fields = game.Assembly.GetTypes().Where(type => type.Namespace == game.Namespace).Union(held.Where(type => type.Assembly == game.Assembly))
                .Where(type => !type.ContainsGenericParameters && !type.IsDefined(typeof(CompilerGeneratedAttribute)))
                .SelectMany(ObjectComparer.StaticsOf).ToArray();
            string[] before = fields.Select(Read).ToArray();
            work();
            return fields.Where((field, i) => Read(field) != before[i]).Select(field => $"{field.DeclaringType!.Name}.{ObjectComparer.NameOf(field)}").ToArray();
        }

        static string Read(FieldInfo field)
        {
            try
            {
                return Summary(field.GetValue(null), Depth);
            }
            catch (Exception)
            {
                return ""; // its class cannot start here, as when it needs Unity, so the game does not use it
            }
        }

        static string Summary(object? value, int depth) =>
            value == null || ObjectComparer.IsValue(value) ? PlainType.Show(value) :
            depth == 0 || value is Delegate or MemberInfo ? "" :
            ObjectComparer.ElementsOf(value) is { } elements ? $"{elements.Count}:" + string.Join(",", elements.Take(MaxElements).Select(item => Summary(item.Value, depth - 1))) :
            string.Join(",", ObjectComparer.FieldsOf(value.GetType()).Select(field => Summary(field.GetValue(value), depth - 1)));
    }
}
