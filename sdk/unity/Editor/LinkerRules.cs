using System.IO;
using UnityEditor;
using UnityEditor.Build;
using UnityEditor.Build.Reporting;
using UnityEditor.UnityLinker;

namespace Instep
{
    /// <summary>Gives the linker the rules in Instep.link.xml. Unity looks for a link.xml only in Assets, and not in packages.</summary>
    internal sealed class LinkerRules : IUnityLinkerProcessor
    {
        const string Guid = "5388b9fc6cb076c88d6d8bfdeb988a8d"; // of the file, wherever the package is

        public int callbackOrder => 0;

        public string GenerateAdditionalLinkXmlFile(BuildReport report, UnityLinkerBuildPipelineData data) => Path.GetFullPath(AssetDatabase.GUIDToAssetPath(Guid));
    }
}
