using System.Collections.Generic;

namespace Instep.Tests
{
    enum Stance : byte { Idle, Guard }

    struct Fighter : IDescribed
    {
        public Vec2 Pos, Aim;
        public Angle Facing;
        public Quat Turn;
        public int Hp;
        public byte Spawns;
        public Stance Stance;
        public Text Name;
        public short[] Cooldowns;

        public void Describe(StateCoder c)
        {
            c.Field("Pos", ref Pos);
            c.Field("Aim", ref Aim, FieldTag.NoBlend);
            c.Field("Facing", ref Facing);
            c.Field("Turn", ref Turn);
            c.Field("Hp", ref Hp);
            c.Field("Spawns", ref Spawns, FieldTag.Snap);
            c.Field("Stance", ref Stance);
            c.Field("Name", ref Name);
            c.Field("Cooldowns", ref Cooldowns, length: 2);
        }
    }

    struct Shot : IDescribed
    {
        public Vec3 Pos;

        public void Describe(StateCoder c) => c.Field("Pos", ref Pos);
    }

    sealed class Pet : IDescribed
    {
        public Fixed X;
        public int Id;
        public Pet Friend;

        public void Describe(StateCoder c)
        {
            c.Field("X", ref X);
            c.Field("Id", ref Id, FieldTag.Key);
            c.Field("Friend", ref Friend);
        }
    }

    sealed class Engine : IState
    {
        public int Steps;

        public void Save(BitWriter w) => w.Write(Steps);

        public void Load(BitReader r) => Steps = r.ReadInt();
    }

    /// <summary>A game with every kind of field, and a way to go wrong. The result is the second fighter's health.</summary>
    class Brawl : Game<Keys>
    {
        public static readonly GameInfo Info = GameInfo.For(new Brawl(), "brawl", "1", seats: 4, tickRate: 30);

        public readonly Engine Engine = new Engine();
        public Fighter[] Fighters;
        public Table<Shot> Shots = new Table<Shot>();
        public List<Pet> Pets = new List<Pet>();
        public Slice<bool> Flags = new Slice<bool>();
        public byte[] Terrain;
        string title;

        public long WrongAt { get; set; }

        public override void Describe(StateCoder c)
        {
            c.Field("Fighters", ref Fighters);
            c.Field("Shots", ref Shots);
            c.Field("Pets", ref Pets);
            c.Field("Flags", ref Flags);
            c.Field("Terrain", ref Terrain, FieldTag.Const);
            c.Field("title", ref title);
            c.Opaque("Engine", Engine);
        }

        public override void Init(Setup setup)
        {
            (Fighters, Terrain, title) = (new Fighter[setup.Seats], new byte[4096], "round one");
            (Fighters[1].Hp, Terrain[0]) = (80, (byte)setup.Seed);
        }

        public override void Step(Frame<Keys> frame)
        {
            Engine.Steps++;
            foreach (uint id in Shots)
            {
                Shots[id].Pos.Y += 1;
                if (Shots[id].Pos.Y > 10) Shots.Remove(id);
            }
            for (int seat = 0; seat < Fighters.Length; seat++)
            {
                Fighters[seat].Pos.X += Fixed.Ratio(frame.Inputs[seat].Move, 4);
                if (!frame.Inputs[seat].Jump) continue;
                frame.Emit(new GameEvent { Subject = Shots.Add(new Shot { Pos = new Vec3(Fighters[seat].Pos.X, 0, Terrain[0]) }) });
            }
            if (frame.Tick == WrongAt) Fighters[1].Hp--;
            if (frame.Tick == 180) frame.End(new[] { (byte)Fighters[1].Hp });
        }
    }
}
