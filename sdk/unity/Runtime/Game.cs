using System;

namespace Instep
{
    /// <summary>How a match keeps its players in step.</summary>
    public enum Mode
    {
        /// <summary>Predicts missing inputs, and simulates again when a guess was wrong.</summary>
        Rollback,
        /// <summary>Waits for every player's input before each tick.</summary>
        Lockstep,
        /// <summary>Makes a tick final when the server's clock reaches it.</summary>
        FrameSync,
        /// <summary>Sends each player a view of the state of a Go server.</summary>
        StateSync,
    }

    /// <summary>Who is in a seat at one tick.</summary>
    public enum Presence : byte
    {
        /// <summary>Nobody. The input is zero.</summary>
        Empty,
        /// <summary>A player's first tick.</summary>
        Joined,
        /// <summary>A player in the match.</summary>
        Present,
        /// <summary>A player who lost the connection and may come back.</summary>
        Away,
        /// <summary>A player's last tick.</summary>
        Left,
    }

    /// <summary>What a server must know of a game.</summary>
    public sealed class GameInfo
    {
        /// <summary>Change the version with the rules or content: other versions are refused at join.</summary>
        public GameInfo(string name, string version, int seats, int tickRate, Mode mode = Mode.Rollback, ulong layout = 0) =>
            (Name, Version, Seats, TickRate, Mode, Layout) = (name, version, seats, tickRate, mode, layout);

        /// <summary>The game's name.</summary>
        public string Name { get; }
        /// <summary>The version of its rules.</summary>
        public string Version { get; }
        /// <summary>From 1 to 128.</summary>
        public int Seats { get; }
        /// <summary>Ticks a second, from 1 to 120.</summary>
        public int TickRate { get; }
        /// <summary>The mode of a match that names none.</summary>
        public Mode Mode { get; }
        /// <summary>The fingerprint of the game's types. 0 is not checked.</summary>
        public ulong Layout { get; }

        /// <summary>
        /// The same, with the layout of a blank game's fields and input. A build whose fields differ is then refused at join,
        /// even if nobody changed the version.
        /// </summary>
        public static GameInfo For<TInput>(Game<TInput> blank, string name, string version, int seats, int tickRate, Mode mode = Mode.Rollback)
            where TInput : struct, IInput
        {
            BitWriter layout = Fingerprinter.Of(blank).Layout;
            new InputCoder().WriteLayout<TInput>(layout);
            return new GameInfo(name, version, seats, tickRate, mode, Math.Max(1, XxHash64.Of(layout.Span)));
        }
    }

    /// <summary>A state that can be turned into bytes and back.</summary>
    public interface IState
    {
        /// <summary>Writes all of the state. Equal states must give equal bytes.</summary>
        void Save(BitWriter w);

        /// <summary>Replaces all of the state with what Save wrote.</summary>
        void Load(BitReader r);
    }

    /// <summary>A game that saves and loads itself. <see cref="Game{TInput}"/> does that for you.</summary>
    public interface IGame<TInput> : IState where TInput : struct, IInput
    {
        /// <summary>Makes a new object the state of tick 0.</summary>
        void Init(Setup setup);

        /// <summary>
        /// Moves the state on by one tick. It runs on every machine, and often more than once for a tick, so it
        /// must depend on the state and the frame alone: no floats, clock, local seat or order of a hash table.
        /// </summary>
        void Step(Frame<TInput> frame);
    }

    /// <summary>A game with its own guess for a missing input. The default is the last one for 250 ms, then zero.</summary>
    public interface IGuess<TInput>
    {
        /// <summary>Guesses from the seat's last real input, which is age ticks old. It must not change the state.</summary>
        TInput Guess(int seat, TInput last, int age);
    }

    /// <summary>A game that can play a seat itself, in offline matches and in tests. Without this, a bot gives random inputs.</summary>
    public interface IBot<TInput>
    {
        /// <summary>Chooses a seat's input for the next tick. It must not change the state.</summary>
        TInput Bot(int seat, ref Rand dice);
    }

    /// <summary>A state whose hash is not the XXH64 of what it saves, such as a Go state with const fields.</summary>
    public interface IHashed
    {
        /// <summary>The hash that clients and servers compare.</summary>
        ulong Hash();
    }

    /// <summary>What a match starts from. It is the same for every player.</summary>
    public readonly struct Setup
    {
        /// <summary>A setup for a test.</summary>
        public Setup(ulong seed, int seats, int tickRate, ReadOnlyMemory<byte> options = default) =>
            (Seed, Seats, TickRate, Options) = (seed, seats, tickRate, options);

        /// <summary>The seed for <see cref="Rand"/>. It is 0 in StateSync.</summary>
        public ulong Seed { get; }
        /// <summary>The number of seats.</summary>
        public int Seats { get; }
        /// <summary>Ticks a second.</summary>
        public int TickRate { get; }
        /// <summary>Chosen by whoever made the match. They are empty in StateSync.</summary>
        public ReadOnlyMemory<byte> Options { get; }
    }

    /// <summary>Who took a seat. It comes from the roster or the token, so it can be trusted.</summary>
    public readonly struct Player
    {
        internal Player(Text id, byte[] data) => (Id, Data) = (id, data);

        /// <summary>The player's ID.</summary>
        public Text Id { get; }
        /// <summary>What the backend said of the player.</summary>
        public ReadOnlyMemory<byte> Data { get; }
    }

    /// <summary>Something to show or play once, such as a sound. After a rollback, events are told apart by Kind, Subject and order.</summary>
    public struct GameEvent
    {
        /// <summary>What kind of event it is. The game chooses the numbers.</summary>
        public ushort Kind;
        /// <summary>Whom it concerns.</summary>
        public uint Subject;
        /// <summary>A number whose meaning the game chooses.</summary>
        public long Value;
        /// <summary>Where it happened.</summary>
        public Vec3 At;
    }

    /// <summary>All that a step learns about one tick. It and the lists in its inputs are reused for the next.</summary>
    public sealed class Frame<TInput>
    {
        internal readonly Player[] Joiners;
        internal readonly Slice<GameEvent> Events = new Slice<GameEvent>(32);
        internal byte[]? Result; // null unless the match ended

        /// <summary>A frame for a test to fill in.</summary>
        public Frame(int seats) => (Inputs, Seats, Joiners) = (new TInput[seats], new Presence[seats], new Player[seats]);

        /// <summary>The tick that this step makes, from 1.</summary>
        public long Tick { get; set; }
        /// <summary>By seat; zero for an empty one.</summary>
        public TInput[] Inputs { get; }
        /// <summary>By seat.</summary>
        public Presence[] Seats { get; }

        /// <summary>Who takes a seat, on the tick when it is <see cref="Presence.Joined"/>.</summary>
        public Player Joiner(int seat) => Joiners[seat];

        /// <summary>Reports an event. A client gets it once, however often the tick is simulated. A tick keeps 4,096.</summary>
        public void Emit(GameEvent e)
        {
            if (Events.Count < Limits.Events) Events.Add(e);
        }

        /// <summary>Ends the match when this tick is final, with a result of at most 64 KiB. The first call counts.</summary>
        public void End(ReadOnlySpan<byte> result = default)
        {
            if (result.Length > Limits.Result) throw new ArgumentException($"The result has {result.Length} bytes, and the most is {Limits.Result}.");
            Result ??= result.ToArray();
        }
    }
}
