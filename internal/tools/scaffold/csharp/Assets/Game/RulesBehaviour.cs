using Instep;
using UnityEngine;

namespace TagGame
{
    /// <summary>Add this to an empty object in a new scene. The arrows run and Space dashes.</summary>
    public sealed class RulesBehaviour : MatchBehaviour<FrameClient<Rules, Controls>, Controls>
    {
        readonly Sketch sketch = new Sketch();

        protected override GameInfo Game => Rules.Info;

        protected override FrameClient<Rules, Controls> Connect(Ticket ticket, ClientOptions options) =>
            new FrameClient<Rules, Controls>(Game, ticket, () => new Rules(), options);

        protected override Controls ReadInput() =>
            new Controls { X = (int)Input.GetAxisRaw("Horizontal"), Y = (int)Input.GetAxisRaw("Vertical"), Dash = Input.GetKeyDown(KeyCode.Space) };

        protected override void Draw(FrameClient<Rules, Controls> client)
        {
            if (!(client.View is Rules view)) return; // still loading
            for (int seat = 0; seat < Rules.Seats; seat++)
            {
                if (!view.Runners[seat].Playing) continue;
                sketch.Box(view.Runners[seat].Pos, new Vec2(1, 1), seat == view.It ? Color.red : Color.white);
                if (seat == client.Seat) sketch.Box(view.Runners[seat].Pos, new Vec2(Fixed.Half, Fixed.Half), Color.green);
            }
            sketch.Show();
            while (client.TryGetEvent(out MatchEvent e))
            {
                if (e.Phase == Phase.Confirmed && e.Event.Kind == Rules.Tagged) Debug.Log($"Seat {e.Event.Subject} is It.");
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
            Camera.main.orthographicSize = Rules.Reach + 1;
            Camera.main.transform.position = new Vector3(0, 0, -10);
        }
    }
}
