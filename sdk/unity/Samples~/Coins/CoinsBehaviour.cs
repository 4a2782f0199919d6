using Instep;
using UnityEngine;

namespace CoinsSample
{
    /// <summary>
    /// Add this to an empty object in a new scene. Tick Play Offline or run <c>instep serve</c>, and press Play.
    /// The arrows run, Space dashes and C drops a coin.
    /// </summary>
    public sealed class CoinsBehaviour : MatchBehaviour<FrameClient<Coins, Controls>, Controls>
    {
        public Mode Mode = Mode.Rollback;

        // Neither holds anything that must outlive a reload of scripts.
        readonly Sketch sketch = new Sketch();
        readonly Slice<Vec2> drops = new Slice<Vec2>();

        protected override GameInfo Game => Coins.Info;

        protected override void Prepare(JoinRequest request) => request.Mode = Mode;

        protected override FrameClient<Coins, Controls> Connect(Ticket ticket, ClientOptions options) =>
            new FrameClient<Coins, Controls>(Game, ticket, () => new Coins(), options);

        protected override Controls ReadInput()
        {
            drops.Clear();
            if (Input.GetKeyDown(KeyCode.C)) drops.Add(new Vec2(Random.Range(-Coins.Reach, Coins.Reach), Random.Range(-Coins.Reach, Coins.Reach)));
            return new Controls
            {
                X = (int)Input.GetAxisRaw("Horizontal"),
                Y = (int)Input.GetAxisRaw("Vertical"),
                Dash = Input.GetKeyDown(KeyCode.Space),
                Drops = drops,
            };
        }

        protected override void Draw(FrameClient<Coins, Controls> client)
        {
            if (!(client.View is Coins view)) return; // still loading
            foreach (Vec2 coin in view.Loose) sketch.Box(coin, new Vec2(Fixed.Half, Fixed.Half), Color.yellow);
            for (int seat = 0; seat < Coins.Seats; seat++)
            {
                if (view.Runners[seat].Playing) sketch.Box(view.Runners[seat].Pos, new Vec2(1, 1), seat == client.Seat ? Color.green : Color.white);
            }
            sketch.Show();
            while (client.TryGetEvent(out MatchEvent e))
            {
                if (e.Phase == Phase.Confirmed) Debug.Log($"Seat {e.Event.Subject} has {e.Event.Value} coins.");
            }
        }

        protected override void OnOver(Outcome outcome, InstepException error)
        {
            if (outcome?.Ending == Ending.Finished) Debug.Log($"Seat {outcome.Result[0]} wins.");
            base.OnOver(outcome, error);
        }

        protected override void OnDisable()
        {
            base.OnDisable();
            sketch.Dispose();
        }

        void Awake()
        {
            Camera.main.orthographic = true;
            Camera.main.orthographicSize = Coins.Reach + 1;
            Camera.main.transform.position = new Vector3(0, 0, -10);
        }
    }
}
