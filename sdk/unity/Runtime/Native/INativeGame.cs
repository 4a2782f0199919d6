using System;

namespace Instep
{
    /// <summary>
    /// A game's C library, from <c>build native</c>. <c>gen csharp --native</c> writes the implementation, as <c>Game.Library</c>.
    /// The library's header describes the functions. Give it to a <see cref="NativeClient{TState, TInput}"/>, and do not call it yourself.
    /// </summary>
    public interface INativeGame<TState, TInput>
    {
        /// <summary>The game that the types were generated from.</summary>
        GameInfo Info { get; }
        /// <summary>The version of the C API that they were generated for.</summary>
        int NeededAbiVersion { get; }

        /// <summary>Copies a state from the library, with or without its const fields.</summary>
        void Read(NativeImage image, TState state, bool constants);
        /// <summary>Lays an input out for the library.</summary>
        void Write(NativeWriter w, in TInput input);

        /// <summary>instep_abi_version.</summary>
        int AbiVersion();
        /// <summary>instep_layout.</summary>
        ulong Layout();
        /// <summary>instep_error_text.</summary>
        IntPtr ErrorText();
        /// <summary>instep_connect.</summary>
        int Connect(byte[] ticket, IntPtr options, out ulong client);
        /// <summary>instep_update.</summary>
        int Update(ulong client, IntPtr input);
        /// <summary>instep_view.</summary>
        int View(ulong client, out IntPtr image);
        /// <summary>instep_confirmed.</summary>
        int Confirmed(ulong client, out IntPtr image);
        /// <summary>instep_predicted.</summary>
        int Predicted(ulong client, out IntPtr image);
        /// <summary>instep_take_events.</summary>
        int TakeEvents(ulong client, out IntPtr image);
        /// <summary>instep_take_messages.</summary>
        int TakeMessages(ulong client, out IntPtr image);
        /// <summary>instep_get_status.</summary>
        int GetStatus(ulong client, out IntPtr image);
        /// <summary>instep_get_stats.</summary>
        int GetStats(ulong client, out IntPtr image);
        /// <summary>instep_ready.</summary>
        int Ready(ulong client);
        /// <summary>instep_network_changed.</summary>
        int NetworkChanged(ulong client);
        /// <summary>instep_set_paused.</summary>
        int SetPaused(ulong client, byte paused);
        /// <summary>instep_send.</summary>
        int Send(ulong client, byte[] data, ulong size, byte[]? to, ulong count);
        /// <summary>instep_close.</summary>
        int Close(ulong client);
        /// <summary>instep_disconnect.</summary>
        int Disconnect(ulong client);
        /// <summary>instep_disconnect_all.</summary>
        void DisconnectAll();
    }
}
