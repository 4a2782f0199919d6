#if UNITY_WEBGL
using System.Runtime.InteropServices;

namespace Instep
{
    /// <summary>The functions of Instep.jslib, which explains them.</summary>
    internal static class Bridge
    {
        [DllImport("__Internal")] public static extern int InstepOpen(string url);
        [DllImport("__Internal")] public static extern int InstepState(int handle);
        [DllImport("__Internal")] public static extern void InstepSend(int handle, byte[] bytes, int offset, int length);
        [DllImport("__Internal")] public static extern int InstepWaited(int handle);
        [DllImport("__Internal")] public static extern int InstepReceive(int handle, byte[] bytes, int capacity);
        [DllImport("__Internal")] public static extern int InstepPost(string url, string token, string json);
        [DllImport("__Internal")] public static extern int InstepStatus(int handle);
        [DllImport("__Internal")] public static extern int InstepRead(string key);
        [DllImport("__Internal")] public static extern int InstepWrite(string key, byte[] bytes, int length);
        [DllImport("__Internal")] public static extern void InstepDelete(string key);
        [DllImport("__Internal")] public static extern int InstepLength(int handle);
        [DllImport("__Internal")] public static extern void InstepCopy(int handle, byte[] bytes);
        [DllImport("__Internal")] public static extern void InstepClose(int handle);
    }
}
#endif
