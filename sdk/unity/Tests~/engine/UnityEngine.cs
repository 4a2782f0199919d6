using System;
using System.Collections.Generic;

// Stands in for the little of Unity's API that the package and the samples use, so that they compile and run here.
namespace UnityEngine
{
    public enum KeyCode { C, Space, LeftControl }

    public enum PrimitiveType { Sphere, Cube }

    public enum RuntimePlatform { LinuxPlayer, WebGLPlayer }

    public enum RuntimeInitializeLoadType { SubsystemRegistration }

    public class Object
    {
        public static void Destroy(Object target) => GameObject.All.Remove(target as GameObject);
    }

    public class Component : Object
    {
        public GameObject gameObject;

        public Transform transform => gameObject.transform;
    }

    public class MonoBehaviour : Component { }

    public sealed class SpriteRenderer : Component
    {
        public bool enabled;
        public Color color;
        public Sprite sprite;
        public int sortingOrder;
    }

    public struct Vector2
    {
        public Vector2(float x, float y) { }
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public struct Quaternion
    {
        public Quaternion(float x, float y, float z, float w) { }
    }

    public struct Rect
    {
        public Rect(float x, float y, float width, float height) { }
    }

    public struct Color
    {
        public static Color white, green, yellow, red, gray;
    }

    public sealed class Texture2D
    {
        public static readonly Texture2D whiteTexture = new Texture2D();

        public int width = 4, height = 4;
    }

    public sealed class Sprite : Object
    {
        public static Sprite Create(Texture2D texture, Rect rect, Vector2 pivot, float pixelsPerUnit) => new Sprite();
    }

    public sealed class Transform
    {
        public GameObject gameObject;
        public Vector3 position, localScale, eulerAngles;
    }

    public sealed class GameObject : Object
    {
        [ThreadStatic] static List<GameObject> all;

        public readonly Transform transform = new Transform();

        public GameObject(string name) => All.Add(transform.gameObject = this);

        /// <summary>The scene of the test on this thread.</summary>
        public static List<GameObject> All => all ??= new List<GameObject>();

        // The samples of the last release, which must still compile, use these two.
        public static GameObject CreatePrimitive(PrimitiveType type) => new GameObject($"{type}");

        public void SetActive(bool value) { }

        public T AddComponent<T>() where T : Component, new() => new T { gameObject = this };
    }

    public sealed class Camera
    {
        public static readonly Camera main = new Camera();

        public readonly Transform transform = new Transform();
        public bool orthographic;
        public float orthographicSize;
    }

    public static class Application
    {
        public static bool runInBackground;
        public static string persistentDataPath = "";
        public static RuntimePlatform platform;
    }

    public static class Debug
    {
        public static bool isDebugBuild = true;

        public static void Log(object message) { }

        public static void LogException(Exception exception, Object context) => throw exception;
    }

    /// <summary>A player who holds up and right.</summary>
    public static class Input
    {
        public static float GetAxisRaw(string axisName) => 1;

        public static bool GetKey(KeyCode key) => false;

        public static bool GetKeyDown(KeyCode key) => false;
    }

    public static class Random
    {
        public static int Range(int minInclusive, int maxExclusive) => minInclusive;
    }

    public sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }

    public sealed class HeaderAttribute : Attribute
    {
        public HeaderAttribute(string header) { }
    }

    public sealed class MinAttribute : Attribute
    {
        public MinAttribute(float min) { }
    }

    public sealed class RuntimeInitializeOnLoadMethodAttribute : Attribute
    {
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) { }
    }
}

namespace UnityEngine.Scripting
{
    public sealed class AlwaysLinkAssemblyAttribute : Attribute { }
}

namespace UnityEditor
{
    public static class AssetDatabase
    {
        public static string GUIDToAssetPath(string guid) => guid;
    }
}

namespace UnityEditor.Build
{
    public interface IUnityLinkerProcessor
    {
        int callbackOrder { get; }

        string GenerateAdditionalLinkXmlFile(Reporting.BuildReport report, UnityLinker.UnityLinkerBuildPipelineData data);
    }
}

namespace UnityEditor.Build.Reporting
{
    public sealed class BuildReport { }
}

namespace UnityEditor.UnityLinker
{
    public sealed class UnityLinkerBuildPipelineData { }
}
