// Samples in docs/guides/unity.md, here so that they are compiled.
using System;
using System.Threading.Tasks;
using Instep;

static class OwnLoop
{
    public interface IWorld
    {
        void Step(Frame<Keys> frame);

        ulong Hash();
    }

    public static async Task Play(string url, IWorld world, Func<Keys> ReadKeys)
    {
        Ticket ticket = await Ticket.JoinAsync(url, Race.Info, new JoinRequest { Mode = Mode.FrameSync });
        using var stream = new FrameStream<Keys>(Race.Info, ticket);
        while (stream.Update(ReadKeys())) // once a rendered frame
        {
            while (stream.NextFrame() is Frame<Keys> frame)
            {
                world.Step(frame);
                stream.Check(world.Hash()); // optional
            }
        }
    }
}

namespace Arena
{
    static class StateLoop
    {
        public static async Task Play(string url, Func<Input> ReadInput, Action<State> DrawOthers, Action<Ship> DrawShip)
        {
            Ticket ticket = await Ticket.JoinAsync(url, Game.Info, new JoinRequest { Mode = Mode.StateSync });
            using var client = new StateClient<State, Input>(Game.Info, ticket);
            Prediction<Ship> own = client.Predict(Shapes.Ship, Flight.Find, Flight.Step);
            while (client.Update(ReadInput()))
            {
                if (client.View != null) DrawOthers(client.View); // between two of the server's views
                if (own.Exists) DrawShip(own.Value);              // ahead of the server
            }
        }
    }
}
