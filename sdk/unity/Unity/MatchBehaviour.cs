using System;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;

namespace Instep
{
    /// <summary>Joins a match when it is enabled, drives its client every frame, and lets go of it when it is disabled.</summary>
    public abstract class MatchBehaviour<TClient, TInput> : MonoBehaviour where TClient : class, IClient<TInput> where TInput : struct
    {
        [Tooltip("The server's URL.")]
        public string Server = "http://127.0.0.1:7420";
        [Tooltip("The match's name. Leave it empty for any match with a free seat.")]
        public string Match = "";
        [Tooltip("The player's ID. Leave it empty to have one made up.")]
        public string Player = "";
        [Tooltip("Watch, and take no seat.")]
        public bool Spectate;
        [Tooltip("Keep the seat through a quit, a crash, a change of scene or a reload of scripts. Copies on one machine then need different players.")]
        public bool Resume;
        [Tooltip("Pause the match while Unity has paused the app. On desktops that needs Run In Background off in the player settings.")]
        public bool PauseWithApp;
        [Tooltip("Turn this off to call JoinMatch yourself.")]
        public bool JoinOnEnable = true;

        [Header("Testing")]
        [Tooltip("Play with no server, against bots.")]
        public bool PlayOffline;
        [Tooltip("The most bots in an offline match.")]
        [Min(0)]
        public int OfflineBots = 3;
        [Tooltip("Makes the link worse, also while you play. It acts only in the editor and in development builds.")]
        public Impairment LinkImpairment = new Impairment();

        readonly Impairment impairment = new Impairment(); // the client's own, since Unity may replace the one above
        CancellationTokenSource? joining;
        Task<Ticket>? coming;
        Ticket? ticket;
        IDisposable? background;

        /// <summary>Null until there is a ticket.</summary>
        public TClient? Client { get; private set; }

        /// <summary>Which game this is.</summary>
        protected abstract GameInfo Game { get; }

        string? Folder => Resume && !PlayOffline ? Path.Combine(Application.persistentDataPath, "instep", Uri.EscapeDataString($"{Game.Name}-{Player}")) : null;

        bool Running => Client != null && Client.Status.Stage != Stage.Over;

        /// <summary>Asks for a ticket as the fields say, and plays its match. It leaves any earlier one.</summary>
        public void JoinMatch()
        {
            Stop(keepSeat: false);
            var request = new JoinRequest { Match = Match, Player = Player, Spectate = Spectate, SnapshotDir = Folder };
            Prepare(request);
            joining = new CancellationTokenSource();
            Await(PlayOffline ? Task.FromResult(Ticket.Offline(Game, request, OfflineBots)) : GetTicket(request, joining.Token));
        }

        /// <summary>Plays the match of a ticket that you have, as from your matchmaker. It leaves any other match.</summary>
        public void JoinMatch(Ticket given)
        {
            Stop(keepSeat: given.Match == ticket?.Match && given.Player == ticket.Player);
            Await(Task.FromResult(given));
        }

        /// <summary>Gives up the seat, even with <see cref="Resume"/>.</summary>
        public void LeaveMatch() => Stop(keepSeat: false);

        /// <summary>Makes the client.</summary>
        protected abstract TClient Connect(Ticket ticket, ClientOptions options);

        /// <summary>Reads this frame's input.</summary>
        protected abstract TInput ReadInput();

        /// <summary>Shows the client's state and plays its events.</summary>
        protected abstract void Draw(TClient client);

        /// <summary>Changes what is asked of the server, such as the mode.</summary>
        protected virtual void Prepare(JoinRequest request) { }

        /// <summary>Asks <see cref="Server"/> for a ticket. Override it to await a token first, or to get the ticket from your backend.</summary>
        protected virtual Task<Ticket> GetTicket(JoinRequest request, CancellationToken cancel) => Ticket.JoinAsync(Server, Game, request, cancel);

        /// <summary>Is told once that the match is over, or why it could not go on.</summary>
        protected virtual void OnOver(Outcome? outcome, InstepException? error)
        {
            if (error != null) Debug.LogException(error, this);
        }

        /// <summary>Joins. Without <see cref="JoinOnEnable"/>, it only goes back to a match that <see cref="Resume"/> has kept.</summary>
        protected virtual void OnEnable()
        {
            if (coming != null) return; // JoinMatch was called before
            if (JoinOnEnable) JoinMatch();
            else if (Folder is string folder && Ticket.Saved(folder) is Ticket saved) JoinMatch(saved);
        }

        /// <summary>Drives the client.</summary>
        protected virtual void Update()
        {
            if (coming?.IsCompleted == true) Enter(coming);
            if (!Running) return;
            if (Debug.isDebugBuild) impairment.CopyFrom(LinkImpairment);
            TClient client = Client!;
            bool goesOn = client.Update(ReadInput());
            Draw(client);
            if (!goesOn) Finish(client.Status.Outcome, client.Error);
        }

        /// <summary>Lets go of the controls before the app is suspended. When it is back, the client reconnects and catches up by itself.</summary>
        protected virtual void OnApplicationPause(bool paused)
        {
            if (!Running) return;
            if (PauseWithApp) Client!.SetPaused(paused);
            if (paused && !Client!.Update(default)) Finish(Client.Status.Outcome, Client.Error);
        }

        /// <summary>Leaves the match or, with <see cref="Resume"/>, only disconnects. Unity also calls this at a quit, a change of scene and a reload of scripts.</summary>
        protected virtual void OnDisable() => Stop(keepSeat: Resume);

        void Await(Task<Ticket> answer)
        {
            coming = answer;
            if (!PauseWithApp && !PlayOffline) background = BackgroundRunning.Hold(); // a window without focus still has a seat
        }

        void Enter(Task<Ticket> answer)
        {
            coming = null;
            try
            {
                ticket = answer.GetAwaiter().GetResult();
                Client = Connect(ticket, new ClientOptions { SnapshotDir = Folder, Impairment = Debug.isDebugBuild ? impairment : null });
            }
            catch (Exception e)
            {
                InstepException error = e as InstepException ?? new InstepException(Failure.Game, $"GetTicket or Connect threw {e.GetType().Name}: {e.Message}", e);
                Finish(error.Outcome, error);
            }
        }

        void Finish(Outcome? outcome, InstepException? error)
        {
            background?.Dispose();
            background = null;
            OnOver(outcome, error);
        }

        void Stop(bool keepSeat)
        {
            joining?.Cancel();
            background?.Dispose();
            if (keepSeat) Client?.Disconnect();
            else Client?.Dispose();
            (joining, coming, ticket, background, Client) = (null, null, null, null, null);
        }
    }

    /// <summary>Keeps Application.runInBackground on while any match needs it, and then puts back the game's own setting.</summary>
    internal sealed class BackgroundRunning : IDisposable
    {
        static int holders;
        static bool before;

        public static IDisposable Hold()
        {
            if (holders++ == 0) before = Application.runInBackground;
            Application.runInBackground = true;
            return new BackgroundRunning();
        }

        public void Dispose()
        {
            if (--holders == 0) Application.runInBackground = before;
        }
    }
}
